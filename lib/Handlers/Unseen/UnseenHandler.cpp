// What a model says of the memory that unseen code writes. See runtime/handles/Unseen.h.
//
// Bytes that are renewed lose their derivatives, as under a store of constants:
//
//   y = constant;   dy = 0.
//
// Where they hold addresses, the forward sweep of reverse mode clears their shadow too. It may
// still have those of an earlier object in that place.
#include "Emit/ReverseSweep.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;

namespace {

class UnseenHandler : public Handler {
public:
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    using Access = CallEffects::Access;
    CallEffects Effects = CallEffects::none();
    if (callsRuntime(Call, RuntimeFn::GuardBytes) || callsRuntime(Call, RuntimeFn::AreIntact) ||
        callsRuntime(Call, RuntimeFn::SeesAll) || callsRuntime(Call, RuntimeFn::IsShadowUsed))
      return Effects;
    if (!callsRuntime(Call, RuntimeFn::ChangeUnseen) && !callsRuntime(Call, RuntimeFn::Renew))
      return std::nullopt;
    Effects.Accesses.push_back(Access::plain(Call.getArgOperand(0), UnknownLength,
                                             Access::Data::Anything, /*Reads=*/false,
                                             /*Writes=*/true));
    return Effects;
  }

  void beginRequest() override {
    const PreparedProgram &P = Derivatives.Info.Program;
    SeesAll = !P.Req.isSplit() && !P.Req.Ticket && !Derivatives.Info.PointsTo.isOpen();
    P.forEachInstruction([&](Instruction &I) {
      if (isOfModel(I, RuntimeFn::GuardBytes) &&
          !PatternMatch::match(I.getOperand(2), PatternMatch::m_Zero()))
        Guarded.push_back(I.getOperand(1));
      // An allocator of the host's may run a collector, and that its finalisers. The system of an
      // implicit solution runs the user's linear solver as plain code.
      if (const auto *Call = dyn_cast<CallBase>(&I))
        SeesAll &= !is_contained({CallMeaning::Kind::Unknown, CallMeaning::Kind::Custom},
                                 P.meaning(*Call).Is) &&
                   !isModSet(P.effects(*Call).OnEscaped) &&
                   !P.meaning(*Call).Known.IsForeignAllocator && !implicitFunctionOf(*Call);
    });
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    IRBuilder<> B(cast<Instruction>(S.primal(&I)));
    const auto Primal = [&](unsigned Position) { return S.primal(I.getOperand(Position)); };
    // Another part of an open request may write the bytes unnoticed.
    if (isOfModel(I, RuntimeFn::GuardBytes) && !S.Info.PointsTo.isOpen())
      S.callRuntime(B, RuntimeFn::GuardBytes, {S.context(), Primal(1), Primal(2)});
    else if (isOfModel(I, RuntimeFn::AreIntact) && !isInInactive(I))
      S.refine(I, [&](IRBuilderBase &After, CallBase &Plain) {
        return After.CreateAnd(
            &Plain, S.callRuntime(After, RuntimeFn::AreIntact, {S.context(), Primal(1)}));
      });
    else if (callsRuntime(cast<CallBase>(I), RuntimeFn::SeesAll) && !SeesAll)
      S.refine(I, [](IRBuilderBase &After, CallBase &) { return After.getFalse(); });
    else if (isOfModel(I, RuntimeFn::IsShadowUsed) && !isInInactive(I))
      S.refine(I, [&](IRBuilderBase &After, CallBase &Plain) {
        return After.CreateOr(&Plain, S.ofAnyLane(After, [&] {
          return S.callRuntime(After, RuntimeFn::IsShadowUsed,
                               {S.context(), S.activeShadow(After, I.getOperand(1)), Primal(2)});
        }));
      });
    else if (renewsShadow(I))
      S.forEachLane([&] {
        if (S.Info.Activity.mayNeedMadeShadow(I.getOperand(0)))
          S.callRuntime(
              B, RuntimeFn::Touch,
              {S.context(), S.shadow(I.getOperand(0)), Primal(1), B.getInt64(0), B.getInt64(1)});
        clearShadow(S, B, I, S.isReverse() ? Primal(2) : B.getTrue());
      });
  }

  Reversal reversalOf(const Instruction &I) const override {
    return renewsShadow(I) ? Reversal::EachLane : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    clearShadow(R.S, R.B, I, R.B.getTrue());
  }

  /// These calls read nothing, and come with one that a checkpoint refuses to run again.
  bool listsRanges() const override { return true; }
  StringRef forEachRange(ForwardSweep &, CallBase &, function_ref<bool(OperandAccess)>,
                         RangeVisitor) override {
    return "";
  }

  void beforeInstruction(ForwardSweep &S, Instruction &I) override {
    if (Guarded.empty())
      return;
    const auto NoteWrite = [&](Value *Address, bool IsAnywhere) {
      if (!Address->getType()->isPointerTy() ||
          !(IsAnywhere || any_of(Guarded, [&](const Value *Each) {
              return S.Info.PointsTo.mayAlias(*Address, *Each);
            })))
        return;
      IRBuilder<> B(cast<Instruction>(S.primal(&I)));
      S.callRuntime(B, RuntimeFn::BreachGuard,
                    {S.context(), S.primal(Address), B.getInt1(IsAnywhere)});
    };
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      if (!S.Info.Types.isWord(*Store->getValueOperand()) &&
          is_contained({Content::Integer, Content::Address}, S.Info.Types.contentOf(*Store)))
        return;
      NoteWrite(Store->getPointerOperand(), false);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
      NoteWrite(I.getOperand(0), false);
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      for (const CallEffects::Access &Each : S.Info.Program.accesses(*Call))
        if (Each.Writes)
          NoteWrite(Each.Address, Each.Reaches == CallEffects::Access::Depth::Everything);
    }
  }

private:
  /// An inner derivative's own calls have its context.
  static bool isOfModel(const Instruction &I, RuntimeFn Id) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && callsRuntime(*Call, Id) && isa<ConstantPointerNull>(Call->getArgOperand(0));
  }

  bool renewsShadow(const Instruction &I) const {
    return callsRuntime(cast<CallBase>(I), RuntimeFn::Renew) &&
           Derivatives.Info.Activity.hasShadow(I.getOperand(0));
  }

  static void clearShadow(ForwardSweep &S, IRBuilderBase &B, Instruction &I, Value *Condition) {
    S.onlyIf(B, B.CreateAnd(Condition, S.hasShadowNow(B, I.getOperand(0))), [&] {
      S.callRuntime(B, RuntimeFn::Renew,
                    {S.shadow(I.getOperand(0)), S.primal(I.getOperand(1)),
                     S.primal(I.getOperand(2)), B.getTrue()});
    });
  }

  SmallVector<const Value *> Guarded;
  bool SeesAll = false;
};

const RegisterHandler<UnseenHandler> UnseenCode("unseen");

} // namespace

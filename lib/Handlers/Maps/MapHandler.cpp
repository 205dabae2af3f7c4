// Linear maps that a library keeps behind a handle. See runtime/handles/Handles.h.
//
//   y = M x;   dy = M dx;   dx += M' dy, dy = 0 in reverse.
//
// The last two are each other's transposes, so they have derivatives in turn. Only the handle and
// the addresses of the shadows are taped.
#include "Emit/ReverseSweep.h"

#include "Interface.h"

using namespace ligase;

namespace {

class MapHandler : public Handler {
public:
  using Handler::Handler;

  /// A library may destroy its input, and an adjoint adds to its output.
  static std::optional<CallEffects> describe(const CallBase &Call) {
    using Access = CallEffects::Access;
    if (callsRuntime(Call, RuntimeFn::UseUnseen))
      return CallEffects::none();
    if (!applies(Call))
      return std::nullopt;
    CallEffects Effects = CallEffects::none();
    // Threads may share an input, which the analyses know by an access that only reads.
    Type *Real = realOf(Call);
    Value *X = Call.getArgOperand(From), *Y = Call.getArgOperand(To);
    Effects.Accesses = {Access::reals(X, Real), Access::reals(X, Real, X),
                        Access::reals(Y, Real, {X, Y})};
    return Effects;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    IRBuilder<> B(cast<Instruction>(S.primal(&I)));
    if (!applies(I) && !isInInactive(I))
      S.guard(I,
              "this handle of a library was made where Ligase could not see it, or by a version "
              "that it does not know, so its arrays and what it does to them are not known; make "
              "it in this file, or build with -flto -fuse-ld=lld -Wl,--load-pass-plugin=Ligase.so",
              nullptr);
    else if (isActive(I) && S.isReverse())
      S.callRuntime(B, RuntimeFn::HoldHandle, {S.context(), S.primal(I.getOperand(Map))});
    else if (isActive(I))
      S.forEachLane([&] {
        apply(S, B, I, rt::MapUse::Tangent, rt::MapUse::Adjoint, inputShadow(S, B, I),
              S.activeShadow(B, I.getOperand(To)));
      });
  }

  bool answersForOutputs() const override { return true; }

  Reversal reversalOf(const Instruction &I) const override {
    return isActive(I) ? Reversal::EachLane : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    apply(R.S, R.B, I, rt::MapUse::Adjoint, rt::MapUse::Tangent,
          R.S.activeShadow(R.B, I.getOperand(To)),
          R.Sums->redirect(*I.getOperand(From), inputShadow(R.S, R.B, I)));
  }

  bool listsRanges() const override { return true; }

  StringRef forEachRange(ForwardSweep &S, CallBase &Call, function_ref<bool(OperandAccess)> Wanted,
                         RangeVisitor Visit) override {
    using enum rt::MapReach;
    if (!applies(Call))
      return "";
    IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
    const auto Ask = [&](rt::MapReach Asked) {
      return S.callRuntime(B, RuntimeFn::ReachOfMap,
                           {S.primal(Call.getArgOperand(Map)), S.primal(Call.getArgOperand(Use)),
                            B.getInt64(uint64_t(Asked))});
    };
    for (const auto &[Position, First, Bytes] : {std::tuple(From, FirstOfFrom, BytesOfFrom),
                                                 {From, FirstOfFrom, WrittenOfFrom},
                                                 {To, FirstOfTo, BytesOfTo}})
      if (const OperandAccess Access = {Call.getArgOperand(Position), Bytes != BytesOfFrom,
                                        realOf(Call)};
          Wanted(Access)) {
        Value *Address = S.primal(Access.Address), *Begin = B.CreatePtrAdd(Address, Ask(First));
        Value *Length = Ask(Bytes);
        Visit(B, Access, Begin, B.CreateSelect(B.CreateIsNull(Address), B.getInt64(0), Length));
      }
    return "";
  }

private:
  static constexpr unsigned Map = 0, Use = 1, From = 2, To = 3, RealBytes = 4;

  static bool applies(const Instruction &I) {
    return callsRuntime(cast<CallBase>(I), RuntimeFn::ApplyMap);
  }

  /// Null if the optimiser has merged the calls for two precisions.
  static Type *realOf(const CallBase &Call) {
    const auto *Bytes = dyn_cast<ConstantInt>(Call.getArgOperand(RealBytes));
    return !Bytes                            ? nullptr
           : Bytes->equalsInt(sizeof(float)) ? Type::getFloatTy(Call.getContext())
                                             : Type::getDoubleTy(Call.getContext());
  }

  bool isActive(const Instruction &I) const {
    const ActivityInfo &Activity = Derivatives.Info.Activity;
    return applies(I) && (Activity.isActiveMemory(I.getOperand(From)) ||
                          Activity.isActiveMemory(I.getOperand(To)));
  }

  /// What an inactive function writes is constant.
  static Value *inputShadow(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
    return isInInactive(I) ? Constant::getNullValue(B.getPtrTy())
                           : S.activeShadow(B, I.getOperand(From));
  }

  /// Emits the use `Usual`, or `OfAdjoint` if `I` is itself an adjoint.
  static void apply(ForwardSweep &S, IRBuilderBase &B, Instruction &I, rt::MapUse Usual,
                    rt::MapUse OfAdjoint, Value *Source, Value *Target) {
    const auto Code = [&](rt::MapUse Each) { return B.getInt64(uint64_t(Each)); };
    Value *Own = S.primal(I.getOperand(Use));
    Value *Derived = B.CreateSelect(B.CreateICmpEQ(Own, Code(rt::MapUse::Adjoint)), Code(OfAdjoint),
                                    Code(Usual));
    Derived = B.CreateSelect(B.CreateICmpEQ(Own, Code(rt::MapUse::Planned)), Own, Derived);
    S.callRuntime(
        B, RuntimeFn::ApplyMap,
        {S.primal(I.getOperand(Map)), Derived, Source, Target, S.primal(I.getOperand(RealBytes))});
  }
};

const RegisterHandler<MapHandler> LinearMaps("maps");

} // namespace

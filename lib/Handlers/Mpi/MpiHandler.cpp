// Calls of MPI, in both sweeps. The rules themselves are in runtime/mpi/.
#include "Emit/ReverseSweep.h"
#include "Library/MpiCalls.h"

using namespace ligase;
using rt::mpi::Floats;

namespace {

class MpiBuilder {
public:
  MpiBuilder(ForwardSweep &S, CallBase &Call, const MpiCall &Decoded)
      : S(S), Info(S.Info), Call(Call), Decoded(Decoded), Primal(*cast<CallBase>(S.primal(&Call))),
        B(&Primal), Name("'" + calleeOf(Call)->getName().str() + "'") {}

  void build() {
    if (S.Prepared.hasFnAttribute(ParallelAttribute) && Decoded.needsRule())
      return refuse("is called inside an OpenMP region; communicate between regions");
    for (const MpiCall::Buffer &Each : Decoded.Buffers)
      refuseHiddenFloats(Each);
    const bool MayMoveReals = any_of(Decoded.Buffers, std::mem_fn(&MpiCall::Buffer::mayHoldReals));
    if (!Decoded.Refusal.empty())
      return MayMoveReals || Decoded.Buffers.empty() ? refuse(Decoded.Refusal) : void();
    if (S.isNested())
      return MayMoveReals ? refuse("is in a derivative that is differentiated again, and MPI has "
                                   "rules only for first derivatives")
                          : void();
    if (Decoded.HasOtherOperation && Decoded.Buffers.front().realType())
      return refuse(rt::mpi::OtherOperation);
    if (Decoded.needsRule())
      callRule();
  }

  /// Where the rule leaves what its adjoint needs. Null if there is no adjoint.
  Value *frame() const { return Frame; }

private:
  void refuse(StringRef Cause, Value *Condition = nullptr) {
    S.refuse(Call, Name + " " + Cause, Condition);
  }

  /// What the rest of the program keeps in a buffer. Of the caller's bytes it may show nothing.
  Floats floatsIn(const MpiCall::Buffer &Of) const {
    if (!Info.Activity.isActiveMemory(Of.Address) || (Decoded.IsInactive && !Of.IsReceived))
      return Floats::Nowhere;
    const unsigned First = Info.Types.at(*Of.Address, 1).best();
    if (First & RealKinds && !(First & IntegerKind))
      return Floats::AtStart;
    const Evidence Whole = Info.Types.at(*Of.Address, Of.Count.value_or(UnknownLength));
    return Whole.best() & RealKinds || (!Of.Count && Whole.All & RealKinds) ||
                   (!Whole.All && Info.Activity.holdsBytesFromCaller(Of.Address))
               ? Floats::Somewhere
               : Floats::Nowhere;
  }

  /// The rule makes the same test where the datatype is not a constant.
  void refuseHiddenFloats(const MpiCall::Buffer &Of) {
    if (!Of.Holds || Of.IsEmpty || !hides(*Of.Holds, floatsIn(Of)))
      return;
    const bool IsSure = !Info.PointsTo.any(
        Of.Address, [this](ObjectId Id) { return !Info.Activity.isActiveObject(Id); });
    refuse(rt::mpi::HiddenFloats, IsSure ? nullptr : S.hasShadowNow(B, Of.Address));
  }

  Value *inMemory(ArrayRef<Value *> Members) {
    Value *Whole = createStruct(B, Members), *Slot = createEntrySlot(B, Whole->getType());
    B.CreateStore(Whole, Slot);
    return Slot;
  }

  /// A `Site::Buffer`, for the first buffer that has the role.
  Value *describe(bool MpiCall::Buffer::*Role) {
    const auto *Of = find_if(Decoded.Buffers, std::mem_fn(Role));
    const bool IsThere = Of != Decoded.Buffers.end();
    SmallVector<Value *> Shadows;
    S.forEachLane([&] {
      Shadows.push_back(IsThere ? S.activeShadow(B, Of->Address)
                                : Constant::getNullValue(B.getPtrTy()));
    });
    return createStruct(B, {S.gangs().tabulate(B, Shadows),
                            B.getInt64(uint64_t(IsThere ? floatsIn(*Of) : Floats::Nowhere))});
  }

  void callRule() {
    Value *Null = Constant::getNullValue(B.getPtrTy());
    if (S.isReverse()) {
      Frame = S.callRuntime(B, RuntimeFn::Allocate,
                            {S.context(), B.getInt64(Info.Program.Layout.getPointerSize())});
      B.CreateStore(Null, Frame);
    }
    Value *Where = B.CreateGlobalString(S.Diagnostics.trapText(Call, Name), "ligase.refusal");
    SmallVector<Value *> Operands = {
        inMemory({S.context(), Frame ? Frame : Null, Where, B.getInt64(S.gangs().lanes()),
                  B.getInt64(Decoded.IsInactive), describe(&MpiCall::Buffer::IsSent),
                  describe(&MpiCall::Buffer::IsReceived)})};
    append_range(Operands, Primal.args());
    // The blocks must stay as they are, so an invoke remains one.
    Function &Rule = S.Derivatives.Runtime.declareRule(
        (Decoded.Abi + "_" + Decoded.Name).str(),
        *FunctionType::get(Call.getType(), typesOf(Operands), false));
    Primal.replaceAllUsesWith(createCallLike(Primal, &Rule, Operands));
    Primal.eraseFromParent();
  }

  ForwardSweep &S;
  const RequestInfo &Info;
  CallBase &Call;
  const MpiCall &Decoded;
  CallBase &Primal;
  IRBuilder<> B;
  const std::string Name;
  Value *Frame = nullptr;
};

class MpiHandler : public Handler {
public:
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    using Access = CallEffects::Access;
    const std::optional<MpiCall> Decoded = MpiCall::decode(Call);
    if (!Decoded)
      return std::nullopt;
    CallEffects Effects = CallEffects::none();
    for (const MpiCall::Buffer &Each : Decoded->Buffers) {
      const Access::Data Holds = Each.realType()       ? Access::Data::Reals
                                 : Each.mayHoldReals() ? Access::Data::Anything
                                                       : Access::Data::Integers;
      Access &Buffer = Effects.Accesses.emplace_back(
          Access::plain(Each.Address, UnknownLength, Holds, Each.IsSent, Each.IsReceived));
      // What other ranks find active cannot be known here.
      Buffer.IsAlwaysActive = Each.IsReceived && Each.mayHoldReals() && !Decoded->IsInactive;
      Buffer.Real = Each.realType();
      Buffer.IsScalar = Each.Count == 1;
    }
    for (Value *Output : Decoded->Outputs)
      Effects.Accesses.push_back(Access::plain(Output, 1, Access::Data::Integers, true, true));
    return Effects;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    const MpiCall Decoded = *MpiCall::decode(cast<CallBase>(I));
    if (Decoded.needsRule())
      Abi = Decoded.Abi;
    MpiBuilder Builder(S, cast<CallBase>(I), Decoded);
    Builder.build();
    if (Builder.frame())
      Frames[&I] = Builder.frame();
  }

  /// The adjoint of a receive may belong to its wait, and one in an inactive function drops it.
  bool answersForOutputs() const override { return true; }

  Reversal reversalOf(const Instruction &I) const override {
    return Frames.contains(&I) ? Reversal::Once : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    Derivatives.Runtime.call(R.B, RuntimeFn::MpiUndo, {Frames.lookup(&I)}, Abi);
  }

  /// Has the request's forward sweep set up and check what the rules share.
  void endRequest() override {
    if (Abi.empty() || Derivatives.isNested())
      return;
    Function &Root = *Derivatives.derived(Derivatives.Info.Program.root()).Forward;
    IRBuilder<> B(&Root.getEntryBlock(), Root.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Derivatives.Runtime.call(B, RuntimeFn::MpiBegin, {Root.getArg(0)}, Abi);
    for (ReturnInst *Exit : instructionsOf<ReturnInst>(Root)) {
      B.SetInsertPoint(Exit);
      Derivatives.Runtime.call(B, RuntimeFn::MpiEnd, {Root.getArg(0)}, Abi);
    }
  }

private:
  /// The module's library of MPI, once a call has needed a rule.
  StringRef Abi;
  DenseMap<const Instruction *, Value *> Frames;
};

const RegisterHandler<MpiHandler> Mpi("mpi");

} // namespace

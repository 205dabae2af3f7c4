#include "Emit/MpiBuilder.h"

using namespace ligase;
using rt::mpi::Floats;

namespace {

class MpiBuilder {
public:
  MpiBuilder(Sweep &S, CallBase &Call)
      : S(S), Info(S.Info), Call(Call), Decoded(*Info.Program.meaning(Call).Mpi),
        Primal(*cast<CallBase>(S.primal(&Call))), B(&Primal),
        Name("'" + calleeOf(Call)->getName().str() + "'") {}

  void build() {
    for (const MpiCall::Buffer &Each : Decoded.Buffers)
      refuseHiddenFloats(Each);
    const bool MayMoveReals = any_of(Decoded.Buffers, std::mem_fn(&MpiCall::Buffer::mayHoldReals));
    if (!Decoded.Refusal.empty())
      return MayMoveReals || Decoded.Buffers.empty() ? refuse(Decoded.Refusal) : void();
    if (S.Shared.isNested())
      return MayMoveReals ? refuse("is in a derivative that is differentiated again, and MPI has "
                                   "rules only for first derivatives")
                          : void();
    if (Decoded.HasOtherOperation && Decoded.Buffers.front().realType())
      return refuse(rt::mpi::OtherOperation);
    if (Decoded.needsRule())
      callRule();
  }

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
    return createStruct(
        B, {inMemory(Shadows), B.getInt64(uint64_t(IsThere ? floatsIn(*Of) : Floats::Nowhere))});
  }

  void callRule() {
    Value *Null = Constant::getNullValue(B.getPtrTy()), *Frame = Null;
    if (S.Shared.isReverse()) {
      Frame = S.callRuntime(B, RuntimeFn::Allocate,
                            {S.context(), B.getInt64(Info.Program.Layout.getPointerSize())});
      B.CreateStore(Null, Frame);
      S.MpiFrames[&Call] = Frame;
    }
    Value *Where = B.CreateGlobalString(S.Shared.Told.trapText(Call, Name), "ligase.refusal");
    SmallVector<Value *> Operands = {inMemory(
        {S.context(), Frame, Where, B.getInt64(S.Shared.width()), B.getInt64(Decoded.IsInactive),
         describe(&MpiCall::Buffer::IsSent), describe(&MpiCall::Buffer::IsReceived)})};
    append_range(Operands, Primal.args());
    // The blocks must stay as they are, so an invoke remains one.
    Function &Rule =
        S.Shared.Runtime.declareRule((Decoded.Abi + "_" + Decoded.Name).str(),
                                     *FunctionType::get(Call.getType(), typesOf(Operands), false));
    Primal.replaceAllUsesWith(createCallLike(Primal, &Rule, Operands));
    Primal.eraseFromParent();
  }

  Sweep &S;
  const RequestInfo &Info;
  CallBase &Call;
  const MpiCall &Decoded;
  CallBase &Primal;
  IRBuilder<> B;
  const std::string Name;
};

} // namespace

void ligase::buildMpiCall(Sweep &S, CallBase &Call) { MpiBuilder(S, Call).build(); }

void ligase::buildMpiAdjoint(Sweep &S, IRBuilderBase &B, CallBase &Call) {
  S.Shared.Runtime.call(B, RuntimeFn::MpiUndo, {S.MpiFrames.lookup(&Call)},
                        S.Info.Program.meaning(Call).Mpi->Abi);
}

void ligase::bracketMpiCalls(Derivation &Shared) {
  const PreparedProgram &P = Shared.Info.Program;
  StringRef Abi;
  P.forEachInstruction([&](Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (Call && P.meaning(*Call).Mpi && P.meaning(*Call).Mpi->needsRule())
      Abi = P.meaning(*Call).Mpi->Abi;
  });
  if (Abi.empty() || Shared.isNested())
    return;
  Function &Root = *Shared.derived(P.root()).Forward;
  IRBuilder<> B(&Root.getEntryBlock(), Root.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Shared.Runtime.call(B, RuntimeFn::MpiBegin, {Root.getArg(0)}, Abi);
  for (ReturnInst *Exit : instructionsOf<ReturnInst>(Root)) {
    B.SetInsertPoint(Exit);
    Shared.Runtime.call(B, RuntimeFn::MpiEnd, {Root.getArg(0)}, Abi);
  }
}

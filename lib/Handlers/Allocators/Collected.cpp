#include "Handlers/Allocators/Collected.h"

using namespace ligase;

static constexpr StringLiteral OfferedAttribute = "ligase-offered";

static CallInst *callHost(IRBuilderBase &B, StringRef Name, Type *Result,
                          ArrayRef<Value *> Operands) {
  CallInst *Call = B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                                    Name, FunctionType::get(Result, typesOf(Operands), false)),
                                Operands);
  Function &Callee = *Call->getCalledFunction();
  Callee.setOnlyAccessesInaccessibleMemory();
  Callee.setDoesNotThrow();
  Callee.setWillReturn();
  Callee.addFnAttr(InactiveAttribute);
  Callee.addFnAttr(RepeatableAttribute);
  return Call;
}

void CollectedBlocks::describeSteps() const {
  if (!Derivatives.isReverse() && !Derivatives.isNested())
    return;
  Derivatives.Info.Program.forEachInstruction([](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || calleeName(*Call) != "ligase_begin_step")
      return;
    Use &Operand = Call->getArgOperandUse(Call->arg_size() - 1);
    const auto *Given = dyn_cast<ConstantInt>(Operand);
    const bool IsReplayed = I.getFunction()->hasFnAttribute(StepAttribute) && Given &&
                            Given->equalsInt(unsigned(StepKind::Plain));
    Operand = ConstantInt::get(Operand->getType(),
                               unsigned(IsReplayed ? StepKind::Replayed : StepKind::Taped));
  });
}

/// The ranges that are noted for a route would be compared with those of the block's next life.
bool CollectedBlocks::isOffered(const CallBase &Call) const {
  return Call.hasFnAttr(OfferedAttribute) && !Derivatives.Info.Routes.isWatched(Call);
}

void CollectedBlocks::noteCopy(ForwardSweep &S, CallBase &Call) {
  if (S.Lane == 0 && Call.hasFnAttr(OfferedAttribute))
    Copies.emplace_back(&Call, cast<CallBase>(S.primal(&Call)));
}

/// A shadow serves only blocks of its own size. So there are eight sizes from each power of two to
/// the next, and a loop whose arrays grow needs few.
Value *CollectedBlocks::prepareSpare(ForwardSweep &S, IRBuilderBase &B, const CallBase &Call,
                                     Value *Bytes) const {
  if (!isOffered(Call))
    return Bytes;
  // The last operand only has to be an address other than the shadow's.
  S.callRuntime(B, RuntimeFn::ReleaseSpare,
                {S.context(),
                 S.ownIfInLane(callHost(B, "__ligase_host_dead_spare", B.getPtrTy(), {})),
                 S.context()});
  Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, B.CreateOr(Bytes, 1), B.getTrue());
  Value *Slack = B.CreateLShr(B.getInt64(UINT64_MAX >> 4), Zeros);
  return B.CreateAnd(B.CreateAdd(Bytes, Slack), B.CreateNot(Slack));
}

void CollectedBlocks::offerSpare(ForwardSweep &S, IRBuilderBase &B, CallBase &Call) const {
  if (isOffered(Call))
    callHost(B, "__ligase_host_offer_spare", B.getVoidTy(), {S.shadow(&Call)});
}

/// To an outer request the twin is a block like any other.
void CollectedBlocks::offerTwin(IRBuilderBase &B, const CallBase &Call, Value &Twin) const {
  if (isOffered(Call) && !Derivatives.isReverse() && !Derivatives.isNested())
    callHost(B, "__ligase_host_offer", B.getVoidTy(), {&Twin});
  else if (Call.hasFnAttr(OfferedAttribute) && Derivatives.isReverse() && Derivatives.isNested())
    callHost(B, "__ligase_host_keep", B.getVoidTy(), {});
}

void CollectedBlocks::offerPrimals() const {
  const RequestInfo &Info = Derivatives.Info;
  SmallVector<std::pair<CallBase *, CallBase *>> Calls = Copies;
  // A function that takes no part runs as it was prepared.
  Info.Program.forEachInstruction([&](Instruction &I) {
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->hasFnAttr(OfferedAttribute))
      Calls.emplace_back(Call, Call);
  });
  for (const auto &[Prepared, Call] : Calls) {
    IRBuilder<> B(Call);
    B.SetInsertPoint(positionAfter(*Call));
    const bool IsNeeded = !isOffered(*Prepared) || Derivatives.isReadInReverse(*Prepared);
    if (IsNeeded && Derivatives.isNested())
      callHost(B, "__ligase_host_keep", B.getVoidTy(), {});
    else if (!IsNeeded && !Derivatives.isNested())
      callHost(B, "__ligase_host_offer", B.getVoidTy(), {Call});
  }
}

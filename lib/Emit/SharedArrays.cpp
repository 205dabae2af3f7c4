#include "Emit/SharedArrays.h"
#include "Emit/TapeBlocks.h"

using namespace ligase;

/// The range of a loop that never runs means nothing, and may be vast.
static constexpr uint64_t LargestSharedArray = uint64_t(1) << 30;

/// A shared array with wide gaps could be larger than all the arrays that it replaces.
static Value *emitIsShared(IRBuilderBase &B, LoopRanges &Ranges, ScalarEvolution &Evolution,
                           const SharedArray &Plan, Value *Bytes, uint64_t BytesEach) {
  Type *Integer = B.getInt64Ty();
  const SCEV *Replaced = Evolution.getConstant(Integer, BytesEach * Plan.Members.size());
  for (const Loop *L = Plan.Members.front().Address->getLoop(); L != Plan.Around->getParentLoop();
       L = L->getParentLoop()) {
    const SCEV *Count = Evolution.getBackedgeTakenCount(L);
    if (!isa<SCEVCouldNotCompute>(Count))
      if ((Count = Ranges.bound(Evolution.getTruncateOrZeroExtend(Count, Integer), true)))
        Replaced =
            Evolution.getMulExpr(Replaced, Evolution.getAddExpr(Count, Evolution.getOne(Integer)));
  }
  Value *IsShared = B.CreateFreeze(
      B.CreateICmpULE(Bytes, Ranges.emit(Evolution.getUMinExpr(
                                 Replaced, Evolution.getConstant(Integer, LargestSharedArray)))));
  for (Instruction *Write : Plan.WritesToTest)
    IsShared = B.CreateAnd(IsShared, Ranges.emitApart(Plan.Entries, *Ranges.of(*Write)));
  return Plan.Runs ? B.CreateAnd(IsShared, Plan.Runs->emit(B)) : IsShared;
}

SmallVector<TapeArray, 1> ligase::buildSharedArray(ForwardSweep &S, const TapeScope &Home,
                                                   const SharedArray &Plan) {
  ScalarEvolution &Evolution = S.analysis<ScalarEvolutionAnalysis>();
  LoopRanges Ranges(Evolution, *Plan.Around), Inner(Evolution, *Home.L);
  IRBuilder<> B(Plan.Around->getLoopPreheader()->getTerminator());
  const auto CopyIf = [&](Value *Condition, Value *To, Value *From, Value *Length) {
    S.onlyIf(B, Condition, [&] { B.CreateMemCpy(To, Align(1), From, Align(1), Length); });
  };
  const uint64_t BytesEach =
      S.Info.Program.Layout.getTypeAllocSize(Plan.Members.front().Read->getType());
  const LoopRanges::Range &Entries = Plan.Entries;
  Value *Bytes = B.CreateFreeze(Ranges.emit(Evolution.getMinusSCEV(Entries.End, Entries.Begin)));
  Value *IsShared = emitIsShared(B, Ranges, Evolution, Plan, Bytes, BytesEach);
  Value *IsOwn = B.CreateNot(IsShared), *Size = B.getInt64(BytesEach);
  Value *Common = S.callRuntime(B, RuntimeFn::Allocate,
                                {S.context(), B.CreateSelect(IsShared, Bytes, B.getInt64(0))});
  if (Plan.Copies)
    CopyIf(IsShared, Common, Ranges.emitBegin(Entries), Bytes);

  Value *Own =
      allocateForRun(S, Home, BytesEach * Plan.Members.size(), RunConditions().andAlso(*IsOwn));
  B.SetInsertPoint(Home.L->getLoopPreheader()->getTerminator());
  Value *Stride = Inner.emit(Plan.Members.front().Address->getStepRecurrence(Evolution));
  Value *Span = B.CreateMul(Home.Last, Size), *OwnBytes = B.CreateAdd(Span, Size);
  const bool Descends = Stride == B.CreateNeg(Size);
  if (!Descends && Stride != Size)
    Stride = B.CreateSelect(IsShared, Stride, Size);
  SmallVector<TapeArray, 1> Arrays;
  for (const Stream &Each : Plan.Members) {
    const SCEV *Start = Each.Address->getStart();
    if (!Arrays.empty())
      Own = B.CreatePtrAdd(Own, OwnBytes);
    Value *InCommon = B.CreatePtrAdd(
        Common,
        Inner.emit(Evolution.getMinusSCEV(Evolution.removePointerBase(Start), Entries.Begin)));
    Arrays.push_back(
        {B.CreateSelect(IsShared, InCommon, Descends ? B.CreatePtrAdd(Own, Span) : Own), Stride});
    if (Value *First = Plan.Copies ? Inner.emit(Start) : nullptr)
      CopyIf(IsOwn, Own, Descends ? B.CreatePtrAdd(First, B.CreateNeg(Span)) : First, OwnBytes);
  }
  return Arrays;
}

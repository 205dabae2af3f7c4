#include "Emit/SharedArrays.h"
#include "Support/Ranges.h"

using namespace ligase;

/// The range of a loop that never runs means nothing, and may be vast.
static constexpr uint64_t LargestSharedArray = uint64_t(1) << 30;

TapeArray ligase::buildSharedArray(ForwardSweep &S, LoadInst &Load, const TapeScope &Home,
                                   const SharedArray &Plan) {
  const Loop &Around = *Plan.Around;
  ScalarEvolution &Evolution = S.analysis<ScalarEvolutionAnalysis>();
  LoopRanges Ranges(Evolution, Around);
  const LoopRanges::Range Read = *Ranges.of(Load);
  IRBuilder<> B(Around.getLoopPreheader()->getTerminator());
  Value *Size = B.getInt64(Load.getDataLayout().getTypeAllocSize(Load.getType()));
  const auto Allocate = [&](Value *Bytes) {
    return S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Bytes});
  };

  // A shared array with wide gaps could be larger than all the arrays that it replaces.
  const SCEV *Replaced = Evolution.getSCEV(Size);
  for (const Loop *L = Home.L; L != Around.getParentLoop(); L = L->getParentLoop()) {
    const SCEV *Count = Evolution.getBackedgeTakenCount(L);
    if (!isa<SCEVCouldNotCompute>(Count))
      if ((Count = Ranges.bound(Evolution.getTruncateOrZeroExtend(Count, Size->getType()), true)))
        Replaced = Evolution.getMulExpr(
            Replaced, Evolution.getAddExpr(Count, Evolution.getOne(Size->getType())));
  }
  Value *Bytes = B.CreateFreeze(Ranges.emit(Evolution.getMinusSCEV(Read.End, Read.Begin)));
  Value *IsShared = B.CreateFreeze(B.CreateICmpULE(
      Bytes, Ranges.emit(Evolution.getUMinExpr(
                 Replaced, Evolution.getConstant(Size->getType(), LargestSharedArray)))));
  for (Instruction *Write : Plan.WritesToTest)
    IsShared = B.CreateAnd(IsShared, Ranges.emitApart(Read, *Ranges.of(*Write)));
  Value *Common = Allocate(B.CreateSelect(IsShared, Bytes, B.getInt64(0)));

  const auto &Sequence = *cast<SCEVAddRecExpr>(Evolution.getSCEV(Load.getPointerOperand()));
  LoopRanges Inner(Evolution, *Home.L);
  B.SetInsertPoint(Home.L->getLoopPreheader()->getTerminator());
  Value *Stride = Inner.emit(Sequence.getStepRecurrence(Evolution));
  Value *Distance = Inner.emit(
      Evolution.getMinusSCEV(Evolution.removePointerBase(Sequence.getStart()), Read.Begin));
  Value *Span = B.CreateMul(Home.Last, Size);
  Value *OwnBytes = B.CreateAdd(Span, Size);
  Value *Own = Allocate(B.CreateSelect(IsShared, B.getInt64(0), OwnBytes));
  const bool Descends = Stride == B.CreateNeg(Size);
  TapeArray Array;
  Array.First = B.CreateSelect(IsShared, B.CreatePtrAdd(Common, Distance),
                               Descends ? B.CreatePtrAdd(Own, Span) : Own);
  Array.Stride = Descends || Stride == Size ? Stride : B.CreateSelect(IsShared, Stride, Size);
  if (!Plan.IsCopied)
    return Array;
  const auto CopyIf = [&](Value *Condition, Value *To, Value *From, Value *Length) {
    S.onlyIf(B, Condition, [&] { B.CreateMemCpy(To, Align(1), From, Align(1), Length); });
  };
  Value *First = Inner.emit(Sequence.getStart());
  CopyIf(B.CreateNot(IsShared), Own, Descends ? B.CreatePtrAdd(First, B.CreateNeg(Span)) : First,
         OwnBytes);
  B.SetInsertPoint(Around.getLoopPreheader()->getTerminator());
  CopyIf(IsShared, Common, Ranges.emitBegin(Read), Bytes);
  return Array;
}

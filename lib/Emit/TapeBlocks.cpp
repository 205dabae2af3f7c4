#include "Emit/TapeBlocks.h"
#include "Support/Ranges.h"

using namespace ligase;

Value *ligase::allocateForRun(ForwardSweep &S, const TapeScope &Of, const SCEV *BytesEach,
                              const RunConditions &IsNeeded) {
  ScalarEvolution &Evolution = S.analysis<ScalarEvolutionAnalysis>();
  const SCEV *Last = Evolution.getSCEV(Of.Last);
  const SCEV *Bytes = Evolution.getMulExpr(
      Evolution.getAddExpr(Last, Evolution.getOne(Last->getType())), BytesEach);
  BasicBlock &Preheader = *Of.L->getLoopPreheader();
  IRBuilder<> B(Preheader.getTerminator());
  const TapeScope &Around = *Of.Parent;
  if (Around.Last && Evolution.isLoopInvariant(Bytes, Around.L))
    if (LoopRanges Outer(Evolution, *Around.L); Outer.bound(Bytes, true))
      if (const std::optional<RunConditions> Wider =
              IsNeeded.within(*Around.L, Preheader, *Around.L->getLoopLatch(),
                              S.analysis<DominatorTreeAnalysis>())) {
        Value *All = allocateForRun(S, Around, Bytes, *Wider);
        return B.CreatePtrAdd(All, B.CreateMul(Around.Counter, Outer.emit(Bytes)));
      }
  Value *Size = LoopRanges(Evolution, *Of.L).emit(Bytes);
  if (Value *Holds = IsNeeded.emit(B); Holds != B.getTrue())
    Size = B.CreateSelect(Holds, Size, B.getInt64(0));
  return S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Size});
}

Value *ligase::allocateForRun(ForwardSweep &S, const TapeScope &Of, uint64_t BytesEach,
                              const RunConditions &IsNeeded) {
  return allocateForRun(
      S, Of, S.analysis<ScalarEvolutionAnalysis>().getConstant(Of.Last->getType(), BytesEach),
      IsNeeded);
}

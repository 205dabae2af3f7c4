#include "Analysis/Slopes.h"
#include "Support/Gangs.h"
#include "Support/Options.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;

bool ligase::isCheap(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained({Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::smax, Intrinsic::smin,
                         Intrinsic::umax, Intrinsic::umin, Intrinsic::abs, Intrinsic::cttz,
                         Intrinsic::ctlz, Intrinsic::ctpop, Intrinsic::threadlocal_address},
                        Call->getIntrinsicID());
  if (callsMarker(I, LaneGangs::NumberMarker))
    return true;
  if (I.isIntDivRem())
    return isa<Constant>(I.getOperand(1));
  return (I.isBinaryOp() && !is_contained({Instruction::FDiv, Instruction::FRem}, I.getOpcode())) ||
         isa<CastInst, GetElementPtrInst, CmpInst, SelectInst, UnaryOperator, ExtractElementInst,
             InsertElementInst, ShuffleVectorInst, ExtractValueInst, InsertValueInst>(I);
}

static SmallVector<Value *, 3> wantedByAdjoint(const RequestInfo &Info, Instruction &I) {
  if (auto *Branch = dyn_cast<BranchInst>(&I); Branch && Branch->isConditional())
    return {Branch->getCondition()};
  if (!Info.Activity.isActive(&I))
    return {};
  if (isa<SelectInst, LoadInst>(I))
    return {I.getOperand(0)};
  SmallVector<Value *, 3> Wanted;
  if (I.getOpcode() == Instruction::FMul || isMultiplyAdd(I)) {
    for (const unsigned Position : {0, 1})
      if (Info.Activity.isActive(I.getOperand(Position)))
        Wanted.push_back(I.getOperand(1 - Position));
  } else if (I.getOpcode() == Instruction::FDiv && !Info.Activity.isActive(I.getOperand(1))) {
    Wanted.push_back(I.getOperand(1));
  } else if (I.getOpcode() == Instruction::FDiv || isa<CallBase>(I)) {
    append_range(Wanted, I.operand_values());
    Wanted.push_back(&I);
  }
  return Wanted;
}

SmallSetVector<Instruction *, 16> ligase::valuesInSlopes(const RequestInfo &Info,
                                                         ArrayRef<Instruction *> Among) {
  const auto Candidates = collect<DenseSet<const Instruction *>>(Among);
  SmallSetVector<Instruction *, 16> Wanted;
  const auto Want = [&](Value *V) {
    if (auto *I = dyn_cast<Instruction>(V); Candidates.contains(I))
      Wanted.insert(I);
  };
  for (Instruction *I : Among)
    for_each(wantedByAdjoint(Info, *I), Want);
  for (size_t Next = 0; Next < Wanted.size(); ++Next)
    if (Instruction &I = *Wanted[Next];
        isCheap(I) || isa<LoadInst>(I) ||
        match(&I, PatternMatch::m_Intrinsic<Intrinsic::arithmetic_fence>()))
      for_each(I.operand_values(), Want);
  return Wanted;
}

bool ligase::isShort(const Loop &L, const PreparedProgram &P, ScalarEvolution &Evolution) {
  /// In instructions.
  constexpr double MostWork = 20000;
  double Work = 0;
  for (const Loop *Inner : L.getLoopsInPreorder()) {
    double Runs = 1;
    for (const Loop *Around = Inner; Around != L.getParentLoop(); Around = Around->getParentLoop())
      Runs *= Evolution.getSmallConstantMaxTripCount(Around);
    if (Runs == 0)
      return false;
    for (const BasicBlock *Block : Inner->blocks()) {
      Work += Runs * double(Block->size());
      if (any_of(*Block, [&](const Instruction &I) { return P.preparedCallee(I); }))
        return false;
    }
  }
  return Work <= MostWork && !options::cutsFinely();
}

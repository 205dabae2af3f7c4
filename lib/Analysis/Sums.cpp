#include "Analysis/Sums.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

/// Whether the user of `U` is that operand plus something, or chooses among such.
static bool addsTo(const Use &U) {
  const auto &By = *cast<Instruction>(U.getUser());
  if (isMultiplyAdd(By))
    return U.getOperandNo() == 2;
  return isa<PHINode, SelectInst>(By) || By.getOpcode() == Instruction::FAdd ||
         (By.getOpcode() == Instruction::FSub && U.getOperandNo() == 0);
}

/// Whether each value that `Sum`, a phi of the header of `L`, goes through in an iteration
/// is the one before plus something else, and has no other use in the loop.
static bool isSum(PHINode &Sum, const Loop &L) {
  SmallSetVector<Instruction *, 8> Parts;
  Parts.insert(&Sum);
  for (size_t Next = 0; Next < Parts.size(); ++Next)
    for (const Use &U : Parts[Next]->uses())
      if (auto *By = cast<Instruction>(U.getUser()); L.contains(By)) {
        if (!addsTo(U) || (By != &Sum && isa<PHINode>(By) && By->getParent() == L.getHeader()))
          return false;
        Parts.insert(By);
      }
  // Every way through the iteration must count the sum once.
  const auto IsPart = [&](Value *V) { return Parts.contains(dyn_cast<Instruction>(V)); };
  for (Instruction *Part : drop_begin(Parts)) {
    const size_t Expected = isa<PHINode>(Part) ? Part->getNumOperands() : 1 + isa<SelectInst>(Part);
    if (size_t(count_if(Part->operand_values(), IsPart)) != Expected)
      return false;
  }
  return Sum.getType()->isFPOrFPVectorTy() &&
         IsPart(Sum.getIncomingValueForBlock(L.getLoopLatch()));
}

bool ligase::iterationsCommute(const Loop &L, const RequestInfo &Info) {
  if (L.getExitingBlock() != L.getLoopLatch())
    return false;
  SmallPtrSet<const Value *, 4> Totals;
  for (PHINode &Phi : L.getHeader()->phis())
    if (Info.Activity.isActive(&Phi)) {
      if (!isSum(Phi, L))
        return false;
      Totals.insert(Phi.getIncomingValueForBlock(L.getLoopLatch()));
    }
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (Call ? !Info.Program.meaning(*Call).Math &&
                     Info.Program.meaning(*Call).Is != CallMeaning::Kind::Operation
               : I.mayWriteToMemory())
        return false;
      if (Info.Activity.isActive(&I) && !Totals.contains(&I) &&
          any_of(I.users(), [&](const User *By) { return !L.contains(cast<Instruction>(By)); }))
        return false;
    }
  return true;
}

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

std::optional<SumParts> ligase::partsOfSum(Instruction &Start, const Loop &L) {
  SumParts Parts;
  Parts.insert(&Start);
  for (size_t Next = 0; Next < Parts.size(); ++Next)
    for (const Use &U : Parts[Next]->uses())
      if (auto *By = cast<Instruction>(U.getUser()); L.contains(By) && !isa<StoreInst>(By)) {
        if (!addsTo(U) || (By != &Start && isa<PHINode>(By) && By->getParent() == L.getHeader()))
          return std::nullopt;
        Parts.insert(By);
      }
  // Every way through the iteration must count the sum once.
  const auto IsPart = [&](Value *V) { return Parts.contains(dyn_cast<Instruction>(V)); };
  for (Instruction *Part : drop_begin(Parts)) {
    const size_t Expected = isa<PHINode>(Part) ? Part->getNumOperands() : 1 + isa<SelectInst>(Part);
    if (size_t(count_if(Part->operand_values(), IsPart)) != Expected)
      return std::nullopt;
  }
  return Start.getType()->isFPOrFPVectorTy() ? std::optional(Parts) : std::nullopt;
}

std::optional<SumParts> ligase::partsOfCarriedSum(PHINode &Sum, const Loop &L) {
  std::optional<SumParts> Parts = partsOfSum(Sum, L);
  const auto IsStored = [&](const Instruction *Part) {
    return any_of(Part->users(), [&](const User *By) {
      return isa<StoreInst>(By) && L.contains(cast<Instruction>(By));
    });
  };
  if (!Parts || any_of(*Parts, IsStored) ||
      !Parts->contains(dyn_cast<Instruction>(Sum.getIncomingValueForBlock(L.getLoopLatch()))))
    return std::nullopt;
  return Parts;
}

bool ligase::iterationsCommute(const Loop &L, const RequestInfo &Info) {
  if (L.getExitingBlock() != L.getLoopLatch())
    return false;
  SmallPtrSet<const Value *, 4> Totals;
  for (PHINode &Phi : L.getHeader()->phis())
    if (Info.Activity.isActive(&Phi)) {
      if (!partsOfCarriedSum(Phi, L))
        return false;
      Totals.insert(Phi.getIncomingValueForBlock(L.getLoopLatch()));
    }
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (Call ? !Info.Program.meaning(*Call).Math &&
                     Info.Program.meaning(*Call).Is != CallMeaning::Kind::Operation
               : I.mayWriteToMemory() && !getBooleanLoopAttribute(&L, ApartLoopHint))
        return false;
      if (Info.Activity.isActive(&I) && !Totals.contains(&I) &&
          any_of(I.users(), [&](const User *By) { return !L.contains(cast<Instruction>(By)); }))
        return false;
    }
  return true;
}

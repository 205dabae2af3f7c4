#include "Prepare/Form.h"

using namespace ligase;

bool ligase::isInInactive(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  return (I ? I->getFunction() : cast<Argument>(V).getParent())->hasFnAttribute(InactiveAttribute);
}

void ligase::eraseUnused(ArrayRef<Function *> Candidates, FunctionAnalysisManager &Analyses) {
  auto Unused = collect<SmallSetVector<Function *, 16>>(Candidates);
  const auto IsUsed = [&](Function *F) {
    return any_of(F->users(), [&](User *U) {
      auto *I = dyn_cast<Instruction>(U);
      return !I || !Unused.contains(I->getFunction());
    });
  };
  for (bool Changed = true; Changed;) {
    const SmallVector<Function *> Used = filter_to_vector(Unused, IsUsed);
    const auto Kept = collect<SmallPtrSet<Function *, 16>>(Used);
    Changed = Unused.remove_if([&](Function *F) { return Kept.contains(F); });
  }
  for (Function *F : Unused) {
    Analyses.clear(*F, F->getName());
    F->dropAllReferences();
  }
  for (Function *F : Unused)
    F->eraseFromParent();
}

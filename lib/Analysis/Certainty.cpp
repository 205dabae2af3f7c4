#include "Analysis/Certainty.h"
#include "Analysis/LiveFlowGraph.h"

using namespace ligase;

static bool chooses(const PreparedProgram &P, const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const MathFunction *Math = Call ? P.meaning(*Call).Math : nullptr;
  return isa<SelectInst, ExtractElementInst, ShuffleVectorInst>(I) || (Math && Math->chooses()) ||
         (isa<StoreInst>(I) && I.hasMetadata(UnsureMetadata));
}

CertaintyInfo::CertaintyInfo(const PreparedProgram &P, const ActivityInfo &Activity) {
  std::map<const Function *, LiveFlowGraph> Flows;
  for (Function *F : reverse(P.functions())) {
    const LiveFlowGraph &Own = Flows.try_emplace(F, P, *F).first->second;
    const bool IsSure = F == &P.root() || (callOf(*F) && isSureToRun(*callOf(*F)));
    for (const BasicBlock *Block : P.blocks(*F))
      if (IsSure && Own.follows(*Block, F->getEntryBlock()))
        SureToRun.insert(Block);
    P.forEachInstruction(*F, [&](const Instruction &I) {
      const Function *Callee = P.preparedCallee(I);
      if (Callee &&
          (!callOf(*Callee) || (isSureToRun(I) && !isSureToRun(*callOf(*Callee)) && Callee != F)))
        Calls[Callee] = &I;
    });
  }

  // Start from "all is used", and withdraw that until it holds.
  DenseSet<const Function *> ResultUnused;
  const auto IsUsed = [&](const Value &V, const BasicBlock &From) {
    return any_of(V.uses(), [&](const Use &U) {
      const auto &By = *cast<Instruction>(U.getUser());
      if (!P.isLive(*By.getParent()) || chooses(P, By) ||
          !Flows.at(From.getParent()).isSure(U, From))
        return false;
      if (const Function *Callee = P.preparedCallee(By))
        return Activity.isActive(Callee->getArg(U.getOperandNo())) &&
               !Unused.contains(Callee->getArg(U.getOperandNo()));
      if (isa<ReturnInst>(By))
        return !ResultUnused.contains(By.getFunction());
      return By.getType()->isVoidTy() || (Activity.isActive(&By) && !Unused.contains(&By));
    });
  };
  for (size_t Known = SIZE_MAX; Known != Unused.size() + ResultUnused.size();) {
    Known = Unused.size() + ResultUnused.size();
    for (const Function *F : reverse(P.functions())) {
      for (const BasicBlock *Block : reverse(P.blocks(*F)))
        for (const Instruction &I : reverse(*Block)) {
          if (Activity.isActive(&I) && !IsUsed(I, *Block))
            Unused.insert(&I);
          if (const Function *Callee = P.preparedCallee(I);
              Callee && (!Activity.isActive(&I) || Unused.contains(&I)))
            ResultUnused.insert(Callee);
        }
      for (const Argument &Parameter : F->args())
        if (Activity.isActive(&Parameter) && !IsUsed(Parameter, F->getEntryBlock()))
          Unused.insert(&Parameter);
    }
  }
}

#include "Analysis/BackwardWalk.h"

#include "llvm/IR/CFG.h"

using namespace ligase;

bool ligase::meetsBeforeWrite(const PreparedProgram &P, const OverwriteInfo &Overwrites,
                              const Instruction &Start, const Value &Address,
                              function_ref<bool(const Instruction &)> IsGoal,
                              function_ref<bool(const Instruction &)> Pass) {
  SetVector<const Instruction *> Reached;
  // The entry blocks whose callers have been followed.
  DenseSet<const BasicBlock *> Left;
  const auto StepBackFrom = [&](const Instruction &I) {
    SmallVector<const Instruction *> Pending = {&I};
    while (!Pending.empty()) {
      const Instruction *At = Pending.pop_back_val();
      const BasicBlock *Block = At->getParent();
      if (At->getPrevNode())
        Reached.insert(At->getPrevNode());
      else if (!Block->isEntryBlock())
        for (const BasicBlock *Before : predecessors(Block))
          Reached.insert(Before->getTerminator());
      else if (Left.insert(Block).second)
        for (const User *Caller : Block->getParent()->users())
          if (const auto *Call = dyn_cast<CallBase>(Caller); Call && P.isLive(*Call->getParent()))
            Pending.push_back(Call);
    }
  };

  StepBackFrom(Start);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const Instruction &I = *Reached[Next];
    if (IsGoal(I) || !P.isLive(*I.getParent()))
      continue;
    if (!Overwrites.mayWrite(I, Address) || Pass(I)) {
      StepBackFrom(I);
      continue;
    }
    const Function *Callee = P.preparedCallee(I);
    if (!Callee)
      return false;
    // An exception that is caught in the request leaves through the block before the return.
    for (const BasicBlock *Block : P.blocks(*Callee))
      if (isa<ReturnInst>(Block->getTerminator()))
        Reached.insert(Block->getTerminator());
  }
  return true;
}

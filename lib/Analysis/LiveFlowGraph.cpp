#include "Analysis/LiveFlowGraph.h"

#include "llvm/IR/Dominators.h"

using namespace ligase;

LiveFlowGraph::LiveFlowGraph(const PreparedProgram &P, const Function &F)
    : Skeleton(Function::Create(FunctionType::get(Type::getVoidTy(F.getContext()), false),
                                GlobalValue::InternalLinkage)) {
  for (const BasicBlock *Block : P.blocks(F))
    InSkeleton[Block] = BasicBlock::Create(F.getContext(), "", Skeleton.get());
  for (const BasicBlock *Block : P.blocks(F)) {
    IRBuilder<> B(InSkeleton[Block]);
    SwitchInst *Branch = nullptr;
    for (const BasicBlock *Next : successors(Block))
      if (BasicBlock *Target = InSkeleton.lookup(Next); Target && Branch)
        Branch->addCase(B.getInt32(Branch->getNumCases()), Target);
      else if (Target)
        Branch = B.CreateSwitch(B.getInt32(0), Target);
    if (!Branch)
      B.CreateRetVoid();
  }
  if (Skeleton->empty())
    return;
  Loops.analyze(DominatorTree(*Skeleton));
  PostDominators.recalculate(*Skeleton);
  PostDominators.updateDFSNumbers();
}

bool LiveFlowGraph::follows(const BasicBlock &Later, const BasicBlock &Earlier) const {
  return PostDominators.dominates(InSkeleton.lookup(&Later), InSkeleton.lookup(&Earlier));
}

bool LiveFlowGraph::isSure(const Use &U, const BasicBlock &From) const {
  const auto *Phi = dyn_cast<PHINode>(U.getUser());
  if (!Phi)
    return follows(*cast<Instruction>(U.getUser())->getParent(), From);
  // A value that may go round a loop is used only if it is also used when the loop ends.
  const BasicBlock *Edge = InSkeleton.lookup(Phi->getIncomingBlock(U)),
                   *To = InSkeleton.lookup(Phi->getParent());
  const Loop *Around = Loops.getLoopFor(Edge);
  return follows(*Phi->getIncomingBlock(U), From) &&
         (Edge->getUniqueSuccessor() || (Around && !Around->contains(To)));
}

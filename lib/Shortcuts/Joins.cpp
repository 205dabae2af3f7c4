#include "Shortcuts/Joins.h"
#include "Prepare/Shield.h"
#include "Shortcuts/Decisions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"

#include <set>

using namespace ligase;

LiveBlocks::LiveBlocks(Function &F) : Loops(DominatorTree(F)) {
  const DenseSet<const BasicBlock *> Returning = blocksThatReturn(F);
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    if (Returning.contains(Block)) {
      Positions[Block] = Ordered.size();
      Ordered.push_back(Block);
    }
}

/// LLVM's post-dominators would count the paths that stop the program.
BasicBlock *ligase::findJoin(BasicBlock &From, const LiveBlocks &Live) {
  std::set<size_t> Frontier;
  size_t Size = 0;
  for (BasicBlock *Block = &From;;) {
    const Loop *Inner = Live.Loops.getLoopFor(Block);
    SmallVector<BasicBlock *> Next;
    if (Inner && !Inner->contains(&From)) {
      Inner->getExitBlocks(Next);
      for (const BasicBlock *Each : Inner->blocks())
        Size += Each->size();
    } else {
      append_range(Next, successors(Block));
      Size += Block == &From ? 0 : Block->size();
    }
    for (const BasicBlock *To : Next)
      if (Live.Positions.contains(To))
        Frontier.insert(Live.Positions.at(To));
    if (Size > LargestSides || Frontier.empty() || *Frontier.begin() <= Live.Positions.at(Block))
      return nullptr;
    Block = Live.Ordered[Frontier.extract(Frontier.begin()).value()];
    if (Frontier.empty())
      return Block->isEHPad() ? nullptr : Block;
  }
}

bool ligase::pinJoins(Function &F) {
  if (!isShielded(F) || !hasOpenTests(F))
    return false;
  const LiveBlocks Live(F);
  bool Changed = false;
  for (const Decision &Each : Decision::findAll(Live.Ordered, [](const Value *) { return true; }))
    if (isa<BranchInst>(Each.user()))
      if (BasicBlock *Join = findJoin(*Each.user().getParent(), Live))
        Changed |= pinBlock(*Join);
  return Changed;
}

#include "Tape/Scopes.h"

using namespace ligase;

/// A branch stands in for its loop: it keeps even what was computed before it.
const TapeScope &TapeScope::homeOf(const Value &V) const {
  const TapeScope *Home = this;
  while (Home->L && !Home->L->contains(cast<Instruction>(&V)))
    Home = Home->Parent;
  return Home->Head && &V == Home->Parent->Counter ? *Home->Parent : *Home;
}

TapeScopes::TapeScopes(const LoopInfo &Loops, const DominatorTree &Dominators,
                       const DenseSet<const BasicBlock *> &Live,
                       const DenseSet<const BasicBlock *> &Calling)
    : Loops(Loops), Dominators(Dominators) {
  OfLoop[nullptr] = &add(nullptr, nullptr);
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    if (!Live.contains(L->getHeader()))
      continue;
    assert(L->getLoopPreheader() && L->getLoopLatch() &&
           "a prepared loop has a preheader and one latch");
    TapeScope &Iteration = add(L, &at(*L->getLoopPreheader()));
    OfLoop[L] = &Iteration;
    findBranches(Iteration, Calling);
  }
}

TapeScope &TapeScopes::add(const Loop *L, const TapeScope *Parent) {
  return Scopes.emplace_back(TapeScope{unsigned(Scopes.size()), L, Parent});
}

/// A branch is all of a loop that some block dominates, where an iteration can avoid
/// that block. Without calls it may vectorise, and is better off in the loop's arrays.
void TapeScopes::findBranches(const TapeScope &Of, const DenseSet<const BasicBlock *> &Calling) {
  const DomTreeNode *Later = Dominators.getNode(Of.L->getLoopLatch());
  for (; Later->getBlock() != Of.L->getHeader(); Later = Later->getIDom())
    for (const DomTreeNode *Head : Later->getIDom()->children()) {
      if (Head == Later || Loops.getLoopFor(Head->getBlock()) != Of.L)
        continue;
      SmallVector<BasicBlock *> Blocks = {Head->getBlock()};
      for (size_t Next = 0; Next < Blocks.size(); ++Next)
        for (const DomTreeNode *Child : Dominators.getNode(Blocks[Next])->children())
          if (Of.L->contains(Child->getBlock()))
            Blocks.push_back(Child->getBlock());
      erase_if(Blocks, [&](const BasicBlock *Block) { return Loops.getLoopFor(Block) != Of.L; });
      if (none_of(Blocks, [&](const BasicBlock *Block) { return Calling.contains(Block); }))
        continue;
      TapeScope &Branch = add(Of.L, &Of);
      Branch.Head = Head->getBlock();
      for (const BasicBlock *Block : Blocks)
        BranchOf[Block] = &Branch;
    }
}

TapeScope &TapeScopes::of(const Loop *L) const {
  assert(OfLoop.contains(L) && "only a loop from which the function can return has a scope");
  return *OfLoop.lookup(L);
}

const TapeScope &TapeScopes::at(const BasicBlock &Block) const {
  const TapeScope *Branch = BranchOf.lookup(&Block);
  return Branch ? *Branch : of(Loops.getLoopFor(&Block));
}

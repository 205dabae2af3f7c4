// The scopes of a forward sweep. The tape has one record for each time that a scope runs.
//
// A scope is the whole call, one iteration of a loop, or one run of a branch of a loop that makes
// calls. Blocks and loops are those of the forward sweep.
#ifndef LIGASE_TAPE_SCOPES_H
#define LIGASE_TAPE_SCOPES_H

#include "Support/LLVM.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

#include <deque>

namespace ligase {

struct TapeScope {
  /// Its position among the scopes of its function.
  unsigned Number = 0;
  /// Null for the whole call.
  const Loop *L = nullptr;
  const TapeScope *Parent = nullptr;
  /// The first block, if this is a branch of `L`.
  BasicBlock *Head = nullptr;
  /// For a loop that the reverse sweep enters: the number of the iteration, and that of the last
  /// one if it is known on entry.
  PHINode *Counter = nullptr;
  Value *Last = nullptr;

  /// The innermost scope around both this one and the definition of `V`, which must keep `V` for
  /// it.
  const TapeScope &homeOf(const Value &V) const;
};

class TapeScopes {
public:
  /// `Live` holds the blocks that can return, and `Calling` those with a call that has a reverse
  /// sweep.
  TapeScopes(const LoopInfo &Loops, const DominatorTree &Dominators,
             const DenseSet<const BasicBlock *> &Live, const DenseSet<const BasicBlock *> &Calling);

  /// Each after its parent.
  const std::deque<TapeScope> &all() const { return Scopes; }
  /// That of an iteration of `L`, or for null that of the call.
  TapeScope &of(const Loop *L) const;
  const TapeScope &at(const BasicBlock &Block) const;

private:
  TapeScope &add(const Loop *L, const TapeScope *Parent);
  void findBranches(const TapeScope &Of, const DenseSet<const BasicBlock *> &Calling);

  const LoopInfo &Loops;
  const DominatorTree &Dominators;
  std::deque<TapeScope> Scopes;
  DenseMap<const Loop *, TapeScope *> OfLoop;
  DenseMap<const BasicBlock *, const TapeScope *> BranchOf;
};

} // namespace ligase

#endif

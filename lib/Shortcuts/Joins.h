// Where the two sides of a branch meet again.
#ifndef LIGASE_SHORTCUTS_JOINS_H
#define LIGASE_SHORTCUTS_JOINS_H

#include "Support/LLVM.h"

#include "llvm/Analysis/LoopInfo.h"

namespace ligase {

/// The most instructions that the sides may have, which keeps the time for one test constant.
constexpr size_t LargestSides = 2000;

/// The blocks of a function that can reach its return, and its loops.
struct LiveBlocks {
  explicit LiveBlocks(Function &F);

  /// In reverse post-order.
  SmallVector<BasicBlock *> Ordered;
  DenseMap<const BasicBlock *, size_t> Positions;
  LoopInfo Loops;
};

/// The first block that all paths from `From` pass, but for those that stop the program. Null if it
/// is far, or in another iteration.
BasicBlock *findJoin(BasicBlock &From, const LiveBlocks &Live);

/// Keeps the optimiser from copying what follows a test for equality into its sides, where it would
/// have to be proved equal too. Returns whether it has changed `F`.
bool pinJoins(Function &F);

} // namespace ligase

#endif

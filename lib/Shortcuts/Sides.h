// Copies the two sides of a branch into a function of their own, where they can be simplified and
// compared at no risk to the program.
#ifndef LIGASE_SHORTCUTS_SIDES_H
#define LIGASE_SHORTCUTS_SIDES_H

#include "Shortcuts/Joins.h"

namespace ligase {

/// A function that runs the special side, which is straight-line code, and then the general side.
/// It has no calls of prepared functions.
struct SideCopies {
  /// Nothing unless the sides are small, and meet again in the same iteration. `Tested` is the type
  /// of float that a fill of memory is taken to be for.
  static std::optional<SideCopies> create(BranchInst &Branch, bool SpecialOutcome, Type &Tested,
                                          const LiveBlocks &Live,
                                          FunctionAnalysisManager &Analyses);

  /// Erases the copy.
  void discard(FunctionAnalysisManager &Analyses) const;

  Function *Copy = nullptr;
  /// What the parameters of the copy stand for.
  SmallVector<Value *> Inputs;
  /// The block in which the sides meet, and its phis.
  BasicBlock *Join = nullptr;
  SmallVector<PHINode *> Results;
  /// A call that stands for the end of a side, and takes that side's values of the phis.
  CallInst *SpecialEnd = nullptr, *GeneralEnd = nullptr;
};

} // namespace ligase

#endif

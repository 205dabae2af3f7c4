// On which conditions does a block run in every iteration of the loops around it?
//
//   for i:  if (m > 0)  for j:  ...
//
// If only conditions that the loops do not change decide that, what the block will do can be known
// before them. Whether a loop may be left early is the caller's concern.
#ifndef LIGASE_SUPPORT_RUNCONDITIONS_H
#define LIGASE_SUPPORT_RUNCONDITIONS_H

#include "Support/LLVM.h"

namespace llvm {
class DominatorTree;
class Loop;
} // namespace llvm

namespace ligase {

class RunConditions {
public:
  /// These, and those on which each iteration of `L` passes `Block` on its way to `Until`. Nothing
  /// if `L` changes any of them.
  std::optional<RunConditions> within(const Loop &L, const BasicBlock &Block,
                                      const BasicBlock &Until,
                                      const DominatorTree &Dominators) const;
  /// These and one more.
  RunConditions andAlso(Value &Condition) const;

  /// Whether all hold. `B` is before the outermost of the loops.
  Value *emit(IRBuilderBase &B) const;

private:
  /// Each with the value that it must have.
  SmallVector<std::pair<Value *, bool>, 2> All;
};

} // namespace ligase

#endif

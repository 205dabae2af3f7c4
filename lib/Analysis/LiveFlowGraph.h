// The control flow of one function, as if the blocks that cannot return were not there.
//
// A check that throws or aborts would otherwise seem to decide whether all that follows it runs.
#ifndef LIGASE_ANALYSIS_LIVEFLOWGRAPH_H
#define LIGASE_ANALYSIS_LIVEFLOWGRAPH_H

#include "Prepare/Program.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"

namespace ligase {

class LiveFlowGraph {
public:
  LiveFlowGraph(const PreparedProgram &P, const Function &F);

  /// Whether `Later` runs whenever `Earlier` has.
  bool follows(const BasicBlock &Later, const BasicBlock &Earlier) const;
  /// Whether the use `U` happens whenever its value is computed in `From`.
  bool isSure(const Use &U, const BasicBlock &From) const;

private:
  /// LLVM's analyses run on a function that has a block for each live one, and only branches.
  std::unique_ptr<Function> Skeleton;
  DenseMap<const BasicBlock *, BasicBlock *> InSkeleton;
  LoopInfo Loops;
  PostDominatorTree PostDominators;
};

} // namespace ligase

#endif

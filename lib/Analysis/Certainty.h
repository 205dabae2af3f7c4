// What is sure to happen?
//
// An instruction that is sure to run can be refused at compile time. A value that
// is sure to be used has an adjoint that means something; any other may be a NaN
// behind a branch, whose adjoint of 0 must stay 0. When unsure, both answers are no.
#ifndef LIGASE_ANALYSIS_CERTAINTY_H
#define LIGASE_ANALYSIS_CERTAINTY_H

#include "Analysis/Activity.h"

namespace ligase {

class CertaintyInfo {
public:
  CertaintyInfo(const PreparedProgram &P, const ActivityInfo &Activity);

  /// Whether `I` runs in every request that finishes.
  bool isSureToRun(const Instruction &I) const { return SureToRun.contains(I.getParent()); }
  /// Whether the active value of `I` may be computed and then left unused.
  bool mayGoUnused(const Instruction &I) const { return Unused.contains(&I); }

  /// A call of `F`: one that is sure to run if there is any. Null for the root.
  const Instruction *callOf(const Function &F) const { return Calls.lookup(&F); }

private:
  DenseSet<const BasicBlock *> SureToRun;
  DenseSet<const Value *> Unused;
  DenseMap<const Function *, const Instruction *> Calls;
};

} // namespace ligase

#endif

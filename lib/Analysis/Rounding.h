// Which additions round a number?
//
// Programs round without a call by adding a constant so large that the sum has no room for the
// fraction. They then subtract it again, or read the sum's low bits as an integer. Such a sum is
// constant between its jumps, like `rint`. An addition that is not undone is an ordinary one,
// however large the constant.
#ifndef LIGASE_ANALYSIS_ROUNDING_H
#define LIGASE_ANALYSIS_ROUNDING_H

#include "Analysis/BitFlow.h"

namespace ligase {

class Rounding {
public:
  explicit Rounding(const BitGraph &Graph);

  bool rounds(const Instruction &I) const { return Rounded.contains(&I); }
  /// The addend of `I`, if it is subtracted again but known only at run time. Then `I` rounds if
  /// that is at least `roundingThreshold`.
  Value *undoneAddend(const Instruction &I) const { return Undone.lookup(&I); }

private:
  DenseSet<const Instruction *> Rounded;
  DenseMap<const Instruction *, Value *> Undone;
};

/// The least number of a type whose neighbours are all integers.
double roundingThreshold(Type *Real);

} // namespace ligase

#endif

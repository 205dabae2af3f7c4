// Which additions round a number?
//
// Programs round without a call by adding a constant so large that the sum has no room for the
// fraction. They then take the same constant off again, or read the sum's low bits as an integer.
// The outcome is constant between its jumps, like `rint`. Any other addition is an ordinary one,
// however large the constant.
#ifndef LIGASE_ANALYSIS_ROUNDING_H
#define LIGASE_ANALYSIS_ROUNDING_H

#include "Analysis/BitFlow.h"

namespace ligase {

class RoundingInfo {
public:
  explicit RoundingInfo(const BitGraph &Graph);

  /// Whether `I` is a sum whose low bits are read.
  bool rounds(const Instruction &I) const { return Rounded.contains(&I); }
  /// The addend that `I` takes off a sum again. `createRoundingTest` then tells whether that
  /// rounds.
  Value *undoneAddend(const Instruction &I) const { return Undone.lookup(&I); }

private:
  DenseSet<const Instruction *> Rounded;
  DenseMap<const Instruction *, Value *> Undone;
};

/// Whether an addend is a constant that can round, whatever gives it its sign.
bool hasRoundingSize(const Value &Addend);

/// Whether `Result` has been rounded by adding `Addend` and taking it off again. Compensated sums
/// do that with any number, so one that `MayVary` must leave no fraction at all.
Value *createRoundingTest(IRBuilderBase &B, Value *Addend, Value *Result, bool MayVary);

} // namespace ligase

#endif

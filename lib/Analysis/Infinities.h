// Where may a partial derivative be infinite, although the result does not depend on the infinity?
//
// Such a term must count as zero, and not make a NaN. That costs a test, so it is made only for
// quotients, for the functions of libm, and for the products next to those. A product that is
// missed gives a NaN, and never a wrong number.
//
// A result can depend on an infinity: 1 / (1 / x) has the slope 1 at 0. So the terms of a pole are
// kept if a power may undo it. When unsure, one may.
#ifndef LIGASE_ANALYSIS_INFINITIES_H
#define LIGASE_ANALYSIS_INFINITIES_H

#include "Analysis/Activity.h"

namespace ligase {

/// A quotient is a power of its divisor.
Growth growthOf(const PreparedProgram &P, const Instruction &I);

class InfinityInfo {
public:
  InfinityInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
               const ActivityInfo &Activity);

  /// Whether the terms of the derivative of `I` are to be tested.
  bool isSteep(const Instruction &I) const { return Steep.contains(&I); }
  /// Whether an infinite value of `I` may become finite again in a power, such as a reciprocal.
  bool feedsPower(const Instruction &I) const { return BeforePower.contains(&I); }

private:
  DenseSet<const Value *> Steep, BeforePower;
};

} // namespace ligase

#endif

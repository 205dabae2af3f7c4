// Which values does a loop only add to?
//
// The adjoint of such a sum is the same in every iteration, so the iterations need not be
// reversed in order for its sake. When unsure, a value is not a sum.
#ifndef LIGASE_ANALYSIS_SUMS_H
#define LIGASE_ANALYSIS_SUMS_H

#include "Analysis/Findings.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace ligase {

/// The values that `Sum`, a phi of the header of `L`, goes through in one iteration, if
/// each is the one before plus something else, and has no other use in the loop.
std::optional<SmallSetVector<Instruction *, 8>> partialSumsOf(PHINode &Sum, const Loop &L);

/// Whether the adjoints of the iterations of a prepared loop can run in any order.
bool iterationsCommute(const Loop &L, const Findings &Known);

} // namespace ligase

#endif

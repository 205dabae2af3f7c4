// May the adjoint of a loop often have nothing to do, and can that be told before it runs?
//
//   for c:  distance = ...a loop...;  least = min(least, distance)
//
// It can if the loop writes nothing, so that all its seeds are those of the values that leave it.
// When unsure, the answer is no.
#ifndef LIGASE_ANALYSIS_IDLELOOPS_H
#define LIGASE_ANALYSIS_IDLELOOPS_H

#include "Analysis/RequestInfo.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace ligase {

/// The active values that leave a prepared loop, if they may all go unused and its adjoint does
/// nothing while theirs are zero. Otherwise none.
SmallVector<Instruction *, 2> resultsThatMayBeIdle(const Loop &L, const RequestInfo &Info);

} // namespace ligase

#endif

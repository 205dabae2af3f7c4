// Does a loop do nothing but add to sums?
//
// The adjoint of a sum is the same in every iteration, so such a loop's iterations need
// not be reversed in order. When unsure, the answer is no.
#ifndef LIGASE_ANALYSIS_SUMS_H
#define LIGASE_ANALYSIS_SUMS_H

#include "Analysis/RequestInfo.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace ligase {

/// Whether the adjoints of the iterations of a prepared loop can run in any order.
bool iterationsCommute(const Loop &L, const RequestInfo &Info);

} // namespace ligase

#endif

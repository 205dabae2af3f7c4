// Does an estimate, which has no derivative, reach the result of the request?
//
// It is followed through values and through variables that hold one number. When unsure the
// answer is "no": at run time the derivative is NaN if the estimate was used after all.
#ifndef LIGASE_ANALYSIS_ESTIMATES_H
#define LIGASE_ANALYSIS_ESTIMATES_H

#include "Analysis/RequestInfo.h"

namespace ligase {

/// Whether what is stored at `Address` may be part of the value that the request differentiates.
bool reachesResult(const RequestInfo &Info, const Value &Address);

} // namespace ligase

#endif

// The function that a request calls in the end. It takes the request's operands, and returns a
// structure of its results.
#ifndef LIGASE_DRIVER_WRAPPER_H
#define LIGASE_DRIVER_WRAPPER_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// Opens a context, runs the sweeps and closes it. The first half of split mode leaves on the
/// tape a function that does the rest, and all that function needs.
Function &buildWrapper(DerivativeSet &Derivatives);

/// Calls the function on the tape, so it needs no derivation of its own.
Function &buildSecondHalf(const Request &R, RuntimeLinker &Runtime);

/// Says that the tangents cannot be sets of bits, and calls nothing.
Function &buildWithoutDependences(const Request &R);

/// Plain calls, one for each lane.
Function &buildBatch(const Request &R);

} // namespace ligase

#endif

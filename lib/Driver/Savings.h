// Rewrites a request so that its reverse sweep needs less tape.
#ifndef LIGASE_DRIVER_SAVINGS_H
#define LIGASE_DRIVER_SAVINGS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

/// Has writes undone and loops cut into strips. Returns whether `Program` has changed, which
/// invalidates `Info`.
bool saveTape(PreparedProgram &Program, const RequestInfo &Info, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

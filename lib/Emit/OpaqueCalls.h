// A call that the engine cannot see into is harmless unless it meets active data.
#ifndef LIGASE_EMIT_OPAQUECALLS_H
#define LIGASE_EMIT_OPAQUECALLS_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// Refuses a call with neither body nor rule, if it may meet active data.
void checkOpaqueCall(ForwardSweep &S, CallBase &Call);

} // namespace ligase

#endif

// The sweeps of a loop that is cut into strips. Both ask the runtime which strip is to run next,
// and in which context.
#ifndef LIGASE_HANDLERS_STRIPS_STRIPSWEEPS_H
#define LIGASE_HANDLERS_STRIPS_STRIPSWEEPS_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// `Prepared` has the `StripsAttribute`, and the sweeps of its strip are built.
void buildStripSweeps(DerivativeSet &Derivatives, Function &Prepared);

} // namespace ligase

#endif

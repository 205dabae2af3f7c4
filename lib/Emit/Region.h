// The sweeps of an OpenMP region, and its events. runtime/Teams.cpp runs the threads.
#ifndef LIGASE_EMIT_REGION_H
#define LIGASE_EMIT_REGION_H

#include "Emit/Sweep.h"

namespace ligase {

/// `Prepared` has `RegionAttribute`.
void buildRegion(Derivation &Shared, Function &Prepared);

/// In the forward sweep of reverse mode.
void buildEvent(Sweep &S, Instruction &Event);

} // namespace ligase

#endif

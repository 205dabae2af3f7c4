// The sweeps of an OpenMP region. runtime/threads/Teams.cpp runs the threads.
#ifndef LIGASE_HANDLERS_THREADS_REGION_H
#define LIGASE_HANDLERS_THREADS_REGION_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// `Prepared` has `RegionAttribute`.
void buildRegion(DerivativeSet &Derivatives, Function &Prepared);

} // namespace ligase

#endif

// Checks the accesses of a call that can reach some memory by two routes.
//
// julia/src/aliases.jl finds such calls, and lists the objects that they must not write or read.
// Whole objects are out of bounds, so the first address of each access tells.
#ifndef LIGASE_JULIA_ACCESSCHECKS_H
#define LIGASE_JULIA_ACCESSCHECKS_H

#include "Julia/Description.h"

namespace ligase::julia {

/// The prelude must not be linked yet, since its functions access only what the package owns.
void checkAccesses(Function &F, CheckedAccesses Checks);

} // namespace ligase::julia

#endif

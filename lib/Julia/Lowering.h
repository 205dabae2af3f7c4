// Turns the IR that Julia 1.12 emits into a module that a C compiler might have emitted.
#ifndef LIGASE_JULIA_LOWERING_H
#define LIGASE_JULIA_LOWERING_H

#include "Support/LLVM.h"

namespace ligase::julia {

/// No pass may have run on `M`. Returns whether it is from the Julia package, and so has changed.
bool lowerModule(Module &M);

} // namespace ligase::julia

#endif

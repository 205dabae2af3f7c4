// Builds the forward sweep of one function, instruction by instruction.
#ifndef LIGASE_EMIT_FORWARDBUILDER_H
#define LIGASE_EMIT_FORWARDBUILDER_H

#include "Emit/ForwardSweep.h"

namespace ligase {

void buildForwardSweep(ForwardSweep &S);

} // namespace ligase

#endif

// Shadow pointers, in the forward sweep of either mode.
//
// A shadow that equals its primal means "constant". In memory a null one means "none
// yet", so that zeroed shadow memory is inactive whatever its type.
#ifndef LIGASE_EMIT_SHADOWBUILDER_H
#define LIGASE_EMIT_SHADOWBUILDER_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// Emits, at `B`, what `I` does to shadow pointers and to the integers in shadows.
void buildShadow(ForwardSweep &S, IRBuilderBase &B, Instruction &I);

} // namespace ligase

#endif

// Tangents: forward mode's half of the forward sweep.
#ifndef LIGASE_EMIT_TANGENTBUILDER_H
#define LIGASE_EMIT_TANGENTBUILDER_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// Emits, at `B`, the tangent of `I` and what it does to tangents in memory.
void buildTangent(ForwardSweep &S, IRBuilderBase &B, Instruction &I);

} // namespace ligase

#endif

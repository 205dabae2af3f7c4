// The adjoint of one instruction, for all lanes.
#ifndef LIGASE_EMIT_ADJOINTBUILDER_H
#define LIGASE_EMIT_ADJOINTBUILDER_H

#include "Emit/Gathers.h"

namespace ligase {

/// `I` is no phi, since the adjoints of those belong to edges.
void buildAdjoint(ReverseSweep &R, Gathers &Gathered, Instruction &I);
/// The part that belongs only on the edge by which `Invoke` returns.
void buildAdjointOfReturn(ReverseSweep &R, InvokeInst &Invoke);

} // namespace ligase

#endif

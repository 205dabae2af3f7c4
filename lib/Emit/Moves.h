// What the two modes share about writes to memory, and the adjoint of a move.
#ifndef LIGASE_EMIT_MOVES_H
#define LIGASE_EMIT_MOVES_H

#include "Emit/Sweep.h"

namespace ligase {

/// Whether `Store` may replace floats that have derivatives. Refuses one that
/// moves a piece of a float.
bool storesActiveReals(Sweep &S, StoreInst &Store);

/// Emits, in the reverse sweep: source += destination, destination = 0.
void buildMoveAdjoint(Sweep &S, IRBuilderBase &B, MemIntrinsic &Move);

/// Reports floats that go from the caller's memory to the caller's with no type in sight.
void refuseUntyped(Sweep &S, Instruction &Move);

} // namespace ligase

#endif

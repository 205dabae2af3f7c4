// What the two modes share about writes to memory, and the adjoint of a move.
#ifndef LIGASE_EMIT_MOVES_H
#define LIGASE_EMIT_MOVES_H

#include "Emit/ForwardSweep.h"
#include "Emit/TypedMoves.h"

namespace ligase {

/// Whether `Store` may replace floats that have derivatives.
bool storesActiveReals(const ForwardSweep &S, const StoreInst &Store);

/// A piece of a float has no derivative of its own, and looks just like a character.
/// So the reverse of its store stops the program only if `Seed` is not zero.
void checkFragment(ForwardSweep &S, IRBuilderBase &B, StoreInst &Store, Value *Seed);

/// `From` is the shadow of the source, or null at run time if there is none.
void moveShadows(ForwardSweep &S, IRBuilderBase &B, ShadowMove Kind, MemIntrinsic &Move,
                 Value *From);

/// Emits, in the reverse sweep: source += destination, destination = 0. `Own` stands for the
/// source's shadow, if it is given.
void buildMoveAdjoint(ForwardSweep &S, IRBuilderBase &B, MemIntrinsic &Move, Value *Own = nullptr);

/// Reports floats that go from the caller's memory to the caller's with no type in sight.
void refuseUntyped(ForwardSweep &S, Instruction &Move);

} // namespace ligase

#endif

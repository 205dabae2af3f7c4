// What the two modes share about writes to memory, and the adjoint of a move.
#ifndef LIGASE_EMIT_MOVES_H
#define LIGASE_EMIT_MOVES_H

#include "Emit/Sweep.h"

namespace ligase {

/// Whether `Store` may replace floats that have derivatives.
bool storesActiveReals(const Sweep &S, const StoreInst &Store);

/// A piece of a float has no derivative of its own, and looks just like a character.
/// So the reverse of its store stops the program only if `Seed` is not zero.
void checkFragment(Sweep &S, IRBuilderBase &B, StoreInst &Store, Value *Seed);

/// What runtime/Moves.cpp can do to the shadow of a move's destination, entry by entry.
enum class ShadowMove : uint8_t { Constant, Mirrored, Adjoint };

/// `From` is the shadow of the source, or null at run time if there is none.
void moveShadows(Sweep &S, IRBuilderBase &B, ShadowMove Kind, MemIntrinsic &Move, Value *From);

/// Emits, in the reverse sweep: source += destination, destination = 0. `Own` stands for the
/// source's shadow, if it is given.
void buildMoveAdjoint(Sweep &S, IRBuilderBase &B, MemIntrinsic &Move, Value *Own = nullptr);

/// Reports floats that go from the caller's memory to the caller's with no type in sight.
void refuseUntyped(Sweep &S, Instruction &Move);

} // namespace ligase

#endif

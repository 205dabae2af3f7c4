// The moves of runtime/shadows/Moves.cpp, spelt out for one layout.
//
// The runtime's loops take any bytes for any type, which an outer derivative could not tell apart.
// Here each float is loaded and stored as what it is, at an offset that the analyses can see.
#ifndef LIGASE_EMIT_TYPEDMOVES_H
#define LIGASE_EMIT_TYPEDMOVES_H

#include "Support/LLVM.h"

namespace ligase {

/// What runtime/shadows/Moves.cpp can do to the shadow of a move's destination, entry by entry.
enum class ShadowMove : uint8_t { Constant, Mirrored, Adjoint };

/// A function of the destination's shadow, the source's or null, the destination, and the length.
Function &createTypedMove(Module &M, ShadowMove Kind, StringRef Granules);

} // namespace ligase

#endif

// Unrolls the layout of a move into calls of the rules for single entries, which
// runtime/shadows/Moves.cpp has. An outer derivative then sees the type and the offset of each.
#ifndef LIGASE_EMIT_TYPEDMOVES_H
#define LIGASE_EMIT_TYPEDMOVES_H

#include "Library/RuntimeLinker.h"

namespace ligase {

/// What runtime/shadows/Moves.cpp can do to the shadow of a move's destination, entry by entry.
enum class ShadowMove : uint8_t { Constant, Mirrored, Adjoint };

/// A function of the destination's shadow, the source's or null, the destination, and the length.
Function &createTypedMove(RuntimeLinker &Runtime, Module &M, ShadowMove Kind, StringRef Granules);

} // namespace ligase

#endif

// What a host may ask about a running request, to decide how to make a call of a part. See
// lib/Library/Parts.h.
#include "shadows/ShadowWindows.h"

namespace ligase::rt {

namespace {

/// julia/src/parts.jl has these in the same order.
struct Questions {
  bool (*IsInWindow)(Context &Ctx, const void *Shadow);
  bool (*IsBlank)(Context &Ctx, const char *Primal, size_t Bytes, bool HoldsFloats);
  /// Whether the request follows vectors or a Schur form, which one part cannot do into another.
  bool (*FollowsSpectrum)(Context &Ctx);
};

constexpr Questions Table = {isInWindow, isBlank, [](Context &Ctx) {
                               return Ctx.root().CloseSpectra != 0 || Ctx.root().Forms != nullptr;
                             }};

} // namespace

LIGASE_ENTRY const void *__ligase_questions() { return &Table; }

} // namespace ligase::rt

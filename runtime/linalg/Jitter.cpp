// Whether a request's factors jitter: see lib/Emit/Jitter.h.
#include "tape/Context.h"

namespace ligase::rt {

LIGASE_ENTRY void __ligase_start_jitter(Context *Ctx, Index Bytes) {
  __atomic_fetch_or(&Ctx->root().CloseSpectra, uint8_t(Bytes), __ATOMIC_RELAXED);
}

/// It is too small to show beside any other term, but does not underflow on its way to the vectors.
LIGASE_INLINE_ENTRY double __ligase_trace_of_jitter(Context *Ctx, Index IsSingle) {
  const uint8_t Sizes = Ctx->root().CloseSpectra;
  return !Sizes ? 0 : IsSingle || Sizes & sizeof(float) ? 0x1p-80 : 0x1p-600;
}

} // namespace ligase::rt

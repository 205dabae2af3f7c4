// The entry points of every rule in every precision.
#include "Rules.h"

#define LIGASE_ROUTINE(Name, Rule, T)                                                              \
  LIGASE_INLINE_ENTRY void __ligase_keep_##Name(Context *Ctx, Argument *Given, Index RowMajor,     \
                                                Index Which, Index IsAfter, Index MayRepeat) {     \
    rules::Rule<T>(Given, RowMajor).keep(*Ctx, Which, IsAfter, MayRepeat);                         \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_tangent_##Name(Context *Ctx, Argument *Given,                  \
                                                   Index RowMajor) {                               \
    rules::Rule<T>(Given, RowMajor).tangent(*Ctx);                                                 \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_adjoint_##Name(Context *Ctx, Argument *Given,                  \
                                                   Index RowMajor) {                               \
    rules::Rule<T>(Given, RowMajor).adjoint(*Ctx);                                                 \
  }

namespace ligase::rt {
#include "Entries.inc"
} // namespace ligase::rt

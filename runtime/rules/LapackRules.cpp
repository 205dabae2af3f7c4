// The entry points of the LAPACK rules.
#include "rules/Rules.h"

#define LIGASE_BLAS(Name, Rule, T)
#define LIGASE_LAPACK LIGASE_ENTRIES
#define LIGASE_FUSION LIGASE_FUSION_ENTRIES

namespace ligase::rt {
#include "Entries.inc"

LIGASE_INLINE_ENTRY void __ligase_disturb(Context *Ctx, Index Group, char *Shadow, Index Bytes) {
  const auto Begin = reinterpret_cast<Index>(Shadow);
  disturbFactors(*Ctx, Group, {Begin, Begin + Bytes});
}
} // namespace ligase::rt

// The entry points of rules/LapackSystems.td.
#include "rules/Entries.h"

#include "linalg/procedures/Bands.h"
#include "linalg/procedures/Cholesky.h"
#include "linalg/procedures/Lu.h"

#include "LapackSystemsRules.inc"

namespace ligase::rt {

LIGASE_INLINE_ENTRY void __ligase_disturb(Context *Ctx, Index Group, char *Shadow, Index Bytes) {
  const auto Begin = reinterpret_cast<Index>(Shadow);
  disturbFactors(*Ctx, Group, {Begin, Begin + Bytes});
}

} // namespace ligase::rt

// The entry points of the LAPACK rules.
#include "Rules.h"

#define LIGASE_BLAS(Name, Rule, T)
#define LIGASE_LAPACK LIGASE_ENTRIES
#define LIGASE_FUSION LIGASE_FUSION_ENTRY

namespace ligase::rt {
#include "Entries.inc"
} // namespace ligase::rt

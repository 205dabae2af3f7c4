// The entry points of the BLAS rules.
#include "rules/Rules.h"

#define LIGASE_BLAS LIGASE_ENTRIES
#define LIGASE_LAPACK(Name, Rule, T)
#define LIGASE_FUSION(Name, Rule, T)

namespace ligase::rt {
#include "Entries.inc"
} // namespace ligase::rt

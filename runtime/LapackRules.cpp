// The entry points of the LAPACK rules.
#include "Rules.h"

#define LIGASE_BLAS(Name, Rule, T)
#define LIGASE_LAPACK LIGASE_ENTRIES

namespace ligase::rt {
#include "Entries.inc"
} // namespace ligase::rt

// The entry points of the BLAS rules.
#include "rules/Entries.h"

#include "linalg/procedures/Norms.h"
#include "linalg/procedures/Rotations.h"

#include "Blas1Rules.inc"
#include "Blas2Rules.inc"
#include "Blas3Rules.inc"
#include "ExtensionsRules.inc"

// The entry points of rules/LapackSpectra.td.
#include "rules/Entries.h"

#include "linalg/procedures/Cholesky.h"
#include "linalg/procedures/Eigenvectors.h"
#include "linalg/procedures/Singular.h"

#include "LapackSpectraRules.inc"

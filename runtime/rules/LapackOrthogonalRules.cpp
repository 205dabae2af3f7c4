// The entry points of rules/LapackOrthogonal.td.
#include "rules/Entries.h"

#include "linalg/procedures/LeastSquares.h"

#include "LapackOrthogonalRules.inc"

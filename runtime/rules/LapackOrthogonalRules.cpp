// The entry points of rules/LapackOrthogonal.td.
#include "rules/Entries.h"

#include "linalg/procedures/LeastSquares.h"
#include "rules/FusedQr.h"

#include "LapackOrthogonalRules.inc"

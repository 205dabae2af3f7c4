// The entry points of rules/LapackPivoted.td.
#include "rules/Outlined.h"

#include "linalg/procedures/Cholesky.h"
#include "linalg/procedures/Constrained.h"
#include "linalg/procedures/LeastSquares.h"
#include "rules/FusedQr.h"

#include "LapackPivotedRules.inc"

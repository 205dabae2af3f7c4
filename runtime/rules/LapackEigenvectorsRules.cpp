// The entry points of rules/LapackEigenvectors.td.
#include "rules/Outlined.h"

#include "linalg/procedures/Balancing.h"
#include "linalg/procedures/Estimates.h"
#include "linalg/procedures/PencilVectors.h"

#include "LapackEigenvectorsRules.inc"

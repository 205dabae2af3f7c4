// The entry points of rules/LapackExpert.td.
#include "rules/Outlined.h"

#include "linalg/procedures/Cholesky.h"
#include "linalg/procedures/Estimates.h"
#include "linalg/procedures/Expert.h"
#include "linalg/procedures/Indefinite.h"
#include "linalg/procedures/Lu.h"

#include "LapackExpertRules.inc"

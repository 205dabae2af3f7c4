// The entry points of rules/LapackSylvester.td.
#include "rules/Outlined.h"

#include "linalg/SchurOperand.h"
#include "linalg/procedures/Estimates.h"
#include "linalg/procedures/Sylvester.h"

#include "LapackSylvesterRules.inc"

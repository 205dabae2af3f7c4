// The entry points of rules/LapackSchur.td.
#include "rules/Outlined.h"

#include "linalg/SchurOperand.h"
#include "linalg/procedures/Estimates.h"
#include "linalg/procedures/SchurBases.h"
#include "linalg/procedures/SchurValues.h"

#include "LapackSchurRules.inc"

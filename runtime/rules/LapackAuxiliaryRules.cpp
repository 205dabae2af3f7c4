// The entry points of rules/LapackAuxiliary.td.
#include "rules/Entries.h"

#include "linalg/procedures/Estimates.h"
#include "linalg/procedures/Norms.h"

#include "LapackAuxiliaryRules.inc"

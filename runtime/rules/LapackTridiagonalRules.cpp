// The entry points of rules/LapackTridiagonal.td.
#include "rules/Entries.h"

#include "linalg/procedures/Tridiagonal.h"

#include "LapackTridiagonalRules.inc"

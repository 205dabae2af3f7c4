// The entry points of rules/LapackIndefinite.td.
#include "rules/Entries.h"

#include "linalg/procedures/Indefinite.h"

#include "LapackIndefiniteRules.inc"

// The entry points of rules/LapackReflections.td.
#include "rules/Entries.h"

#include "linalg/procedures/BlockReflectors.h"
#include "linalg/procedures/Hessenberg.h"

#include "LapackReflectionsRules.inc"

// The entry points of rules/LapackReflections.td.
#include "rules/Entries.h"

#include "linalg/procedures/BlockReflectors.h"
#include "linalg/procedures/Hessenberg.h"
#include "rules/FusedQr.h"

#include "LapackReflectionsRules.inc"

// KLU's solves, refactorisations and pivots, with indices of 32 bits.
// flags: -lklu
#include <klu.h>

typedef int Int;
#define KLU(name) klu_##name
#include "lu_klu.h"

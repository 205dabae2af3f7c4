// KLU's solves, refactorisations and pivots, with indices of 64 bits.
// flags: -lklu
#include <klu.h>

typedef long Int;
#define KLU(name) klu_l_##name
#include "lu_klu.h"

// Each form of CHOLMOD's factors and each of its systems, with indices of 64 bits.
// flags: -lcholmod
#include <cholmod.h>

typedef long Int;
#define ITYPE CHOLMOD_LONG
#define CHOL(name) cholmod_l_##name
#include "cholmod_factors.h"

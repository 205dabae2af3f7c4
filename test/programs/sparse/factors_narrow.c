// Each form of CHOLMOD's factors and each of its systems, with indices of 32 bits.
// flags: -lcholmod
#include <cholmod.h>

typedef int Int;
#define ITYPE CHOLMOD_INT
#define CHOL(name) cholmod_##name
#include "cholmod_factors.h"

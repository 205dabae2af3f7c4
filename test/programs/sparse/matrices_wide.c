// CHOLMOD's conversions and arithmetic, with indices of 64 bits.
// flags: -lcholmod
#include <cholmod.h>

typedef long Int;
#define CHOL(name) cholmod_l_##name
#include "cholmod_matrices.h"

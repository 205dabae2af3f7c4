// CHOLMOD's conversions and arithmetic, with indices of 32 bits.
// flags: -lcholmod
#include <cholmod.h>

typedef int Int;
#define CHOL(name) cholmod_##name
#include "cholmod_matrices.h"

// UMFPACK's solves, determinants and conversions, with indices of 32 bits.
// flags: -lumfpack
#include <umfpack.h>

typedef int Int;
#define UMF(name) umfpack_di_##name
#include "lu_umfpack.h"

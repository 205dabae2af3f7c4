// UMFPACK's solves, determinants and conversions, with indices of 64 bits.
// flags: -lumfpack
#include <umfpack.h>

typedef long Int;
#define UMF(name) umfpack_dl_##name
#include "lu_umfpack.h"

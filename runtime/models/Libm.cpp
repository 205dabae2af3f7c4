// Models of libm's functions that write through pointers.
#include "Model.h"

#include <math.h>

#define LIGASE_LIBM_MODELS(T, Suffix)                                                              \
  LIGASE_MODEL(T, frexp##Suffix)(T X, int *Exponent) {                                             \
    *Exponent = X == 0 || !isfinite(X) ? 0 : ilogb##Suffix(X) + 1;                                 \
    return ldexp##Suffix(X, -*Exponent);                                                           \
  }                                                                                                \
  LIGASE_MODEL(T, modf##Suffix)(T X, T * Whole) {                                                  \
    *Whole = trunc##Suffix(X);                                                                     \
    return isinf(X) ? 0 : X - *Whole;                                                              \
  }                                                                                                \
  LIGASE_MODEL(T, remquo##Suffix)(T X, T Y, int *Quotient) {                                       \
    const T Rest = remainder##Suffix(X, Y);                                                        \
    *Quotient = int(fmod##Suffix(round##Suffix((X - Rest) / Y), 8));                               \
    return Rest;                                                                                   \
  }                                                                                                \
  LIGASE_MODEL(void, sincos##Suffix)(T X, T * Sine, T * Cosine) {                                  \
    *Sine = sin##Suffix(X), *Cosine = cos##Suffix(X);                                              \
  }                                                                                                \
  LIGASE_MODEL(T, lgamma##Suffix##_r)(T X, int *Sign) {                                            \
    *Sign = X < 0 && fmod##Suffix(floor##Suffix(X), 2) != 0 ? -1 : 1;                              \
    return lgamma##Suffix(X);                                                                      \
  }

LIGASE_LIBM_MODELS(float, f)
LIGASE_LIBM_MODELS(double, )
LIGASE_LIBM_MODELS(long double, l)

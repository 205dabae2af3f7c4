// Models of libm's functions that write through pointers. The library finds the values and sets
// `errno`, and plain code gives only the derivatives.
#include "Model.h"

#include <math.h>

using namespace ligase::rt;

/// Under its own name, the compiler would put an intrinsic in the function's place.
#define LIGASE_LIBRARY(Result, Name, ...) Result __library_##Name(__VA_ARGS__) __asm__(#Name)

#define LIGASE_LIBM_MODELS(T, Suffix)                                                              \
  LIGASE_LIBRARY(T, frexp##Suffix, T, int *);                                                      \
  LIGASE_LIBRARY(T, modf##Suffix, T, T *);                                                         \
  LIGASE_LIBRARY(void, sincos##Suffix, T, T *, T *);                                               \
  LIGASE_MODEL(T, frexp##Suffix)(T X, int *Exponent) {                                             \
    int Found = 0;                                                                                 \
    const T Fraction = __library_frexp##Suffix(X, &Found);                                         \
    *Exponent = Found;                                                                             \
    return withValue(ldexp##Suffix(X, -Found), Fraction);                                          \
  }                                                                                                \
  LIGASE_MODEL(T, modf##Suffix)(T X, T * Whole) {                                                  \
    T Found = 0;                                                                                   \
    const T Fraction = __library_modf##Suffix(X, &Found);                                          \
    *Whole = Found;                                                                                \
    return withValue(X, Fraction);                                                                 \
  }                                                                                                \
  LIGASE_MODEL(T, remquo##Suffix)(T X, T Y, int *Quotient) {                                       \
    return remainderWithValue(X, Y, remquo##Suffix(X, Y, Quotient));                               \
  }                                                                                                \
  LIGASE_MODEL(void, sincos##Suffix)(T X, T * Sine, T * Cosine) {                                  \
    T Found[2] = {};                                                                               \
    __library_sincos##Suffix(X, &Found[0], &Found[1]);                                             \
    *Sine = withValue(sin##Suffix(X), Found[0]);                                                   \
    *Cosine = withValue(cos##Suffix(X), Found[1]);                                                 \
  }                                                                                                \
  LIGASE_MODEL(T, lgamma##Suffix##_r)(T X, int *Sign) {                                            \
    int Found = 0;                                                                                 \
    const T Value = lgamma##Suffix##_r(X, &Found);                                                 \
    *Sign = Found;                                                                                 \
    return lgammaWithValue(X, Value);                                                              \
  }

LIGASE_LIBM_MODELS(float, f)
LIGASE_LIBM_MODELS(double, )
LIGASE_LIBM_MODELS(long double, l)

// What the models of GSL's scalar functions share. The library gives each value, with its errors,
// and a record or a formula gives the derivatives. No model calls the library a second time, since
// that might raise an error that the program does not.
#ifndef LIGASE_RUNTIME_MODELS_GSL_H
#define LIGASE_RUNTIME_MODELS_GSL_H

#include "Records.h"

#include <math.h>

// Parameters are named by a word of their initials. Capitals are reals, N is an `int`, and K and M
// are `unsigned`.
#define LIGASE_TYPED_X double X
#define LIGASE_TYPED_XA double X, double A
#define LIGASE_TYPED_XAB double X, double A, double B
#define LIGASE_TYPED_AX double A, double X
#define LIGASE_TYPED_ABX double A, double B, double X
#define LIGASE_TYPED_NX int N, double X
#define LIGASE_TYPED_KA unsigned K, double A
#define LIGASE_TYPED_KAB unsigned K, double A, double B
#define LIGASE_TYPED_KAM unsigned K, double A, unsigned M
#define LIGASE_NAMED_X X
#define LIGASE_NAMED_XA X, A
#define LIGASE_NAMED_XAB X, A, B
#define LIGASE_NAMED_AX A, X
#define LIGASE_NAMED_ABX A, B, X
#define LIGASE_NAMED_NX N, X
#define LIGASE_NAMED_KA K, A
#define LIGASE_NAMED_KAB K, A, B
#define LIGASE_NAMED_KAM K, A, M

/// `gsl_NAME` has the derivatives of an expression in its parameters and the library's value `V`.
#define LIGASE_GSL(Name, Word, ...)                                                                \
  extern "C" double gsl_##Name(LIGASE_TYPED_##Word);                                               \
  LIGASE_MODEL(double, gsl_##Name)(LIGASE_TYPED_##Word) {                                          \
    const double V = gsl_##Name(LIGASE_NAMED_##Word);                                              \
    return withValue(double(__VA_ARGS__), V);                                                      \
  }

namespace ligase::rt {

/// A function with the value `V`, whose logarithm is `Log` but for a constant.
inline double withLogarithm(double Log, double V) {
  return V == 0 ? 0 : V * exp(withValue(Log, 0.0));
}

/// The logarithm of the gamma function, but for a constant.
inline double logGamma(double X) { return lgammaWithValue(X, 0.0); }

/// The standard normal distribution's upper tail, and its density but for a factor.
inline double normalTail(double X) { return erfc(X * M_SQRT1_2) / 2; }
inline double bell(double X) { return exp(-X * X / 2); }

constexpr double OfBell = M_2_SQRTPI * M_SQRT1_2 / 2;

} // namespace ligase::rt

#endif

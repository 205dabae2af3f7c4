// Derivatives of libm's functions that libm does not have.
#include "tape/Context.h"

#include <math.h>

/// The derivative of log |gamma|: the reflection formula, the recurrence up to a bound that suits
/// the precision, and there the asymptotic series, whose terms are B(2k) / (2k x^2k).
template <class T> static T digamma(T X) {
  constexpr T Pi = T(M_PIl), Bound = sizeof(T) > sizeof(double) ? 17 : 12;
  T Sum = 0;
  if (X <= 0) {
    const T Fraction = X - round(X);
    if (Fraction == 0)
      return NAN;
    Sum = -Pi / tan(Pi * Fraction);
    X = 1 - X;
  }
  while (X < Bound) {
    Sum -= 1 / X;
    X += 1;
  }
  constexpr T Coefficients[] = {T(1) / 12,  T(-691) / 32760, T(1) / 132, T(-1) / 240,
                                T(1) / 252, T(-1) / 120,     T(1) / 12};
  T Series = 0;
  for (const T Coefficient : Coefficients)
    Series = (Series + Coefficient) / (X * X);
  return Sum + log(X) - T(0.5) / X - Series;
}

/// 1 - tanh(x)^2 has no digits left in the tails, which have 1 / cosh(x)^2 instead. Past the bound
/// that is 0, and `exp` would set `errno`.
template <class T> static T tanhSlope(T X, T Value) {
  if (fabs(Value) < T(0.9))
    return (1 - Value) * (1 + Value);
  constexpr T Bound = sizeof(T) > sizeof(double) ? 11000 : 700;
  const T Small = exp(fabs(X) > Bound ? -Bound : -fabs(X)),
          Secant = 2 * Small / (1 + Small * Small);
  return Secant * Secant;
}

#define LIGASE_SPECIAL_FUNCTIONS(T, Suffix)                                                        \
  LIGASE_INLINE_ENTRY T __ligase_tanh_slope##Suffix(T X, T Value) { return tanhSlope(X, Value); }  \
  LIGASE_ENTRY T __ligase_digamma##Suffix(T X) { return digamma(X); }                              \
  LIGASE_ENTRY T __ligase_bessel_j_slope##Suffix(T Order, T X) {                                   \
    return (jn##Suffix(int(Order) - 1, X) - jn##Suffix(int(Order) + 1, X)) / 2;                    \
  }                                                                                                \
  LIGASE_ENTRY T __ligase_bessel_y_slope##Suffix(T Order, T X) {                                   \
    return (yn##Suffix(int(Order) - 1, X) - yn##Suffix(int(Order) + 1, X)) / 2;                    \
  }

LIGASE_SPECIAL_FUNCTIONS(double, )
LIGASE_SPECIAL_FUNCTIONS(long double, l)

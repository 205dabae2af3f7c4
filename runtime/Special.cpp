// Derivatives of libm's functions that libm does not have.
#include "Context.h"

#include <math.h>

/// The derivative of log |gamma|: the reflection formula, the recurrence up to
/// 12, and there the asymptotic series, whose terms are B(2k) / (2k x^2k).
LIGASE_ENTRY double __ligase_digamma(double X) {
  double Sum = 0;
  if (X <= 0) {
    const double Fraction = X - round(X);
    if (Fraction == 0)
      return NAN;
    Sum = -M_PI / tan(M_PI * Fraction);
    X = 1 - X;
  }
  while (X < 12) {
    Sum -= 1 / X;
    X += 1;
  }
  constexpr double Coefficients[] = {1.0 / 12,  -691.0 / 32760, 1.0 / 132, -1.0 / 240,
                                     1.0 / 252, -1.0 / 120,     1.0 / 12};
  double Series = 0;
  for (const double Coefficient : Coefficients)
    Series = (Series + Coefficient) / (X * X);
  return Sum + log(X) - 0.5 / X - Series;
}

LIGASE_ENTRY double __ligase_bessel_j_slope(double Order, double X) {
  return (jn(int(Order) - 1, X) - jn(int(Order) + 1, X)) / 2;
}

LIGASE_ENTRY double __ligase_bessel_y_slope(double Order, double X) {
  return (yn(int(Order) - 1, X) - yn(int(Order) + 1, X)) / 2;
}

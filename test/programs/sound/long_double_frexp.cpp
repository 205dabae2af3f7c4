// std::frexp and std::ldexp on an active long double, as Boost.Math's erf calls them.
#include "check.h"
#include <cmath>

static double value(const double *x) {
  int exponent;
  const long double mantissa = std::frexp((long double)x[0], &exponent);
  return (double)std::ldexp(mantissa * mantissa, exponent);
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main() {
  const double x[] = {1.3};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}

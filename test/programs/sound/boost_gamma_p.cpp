// Boost.Math's incomplete gamma function with its default policy, which works in long double.
#include "check.h"
#include <boost/math/special_functions/gamma.hpp>

static double value(const double *x) { return boost::math::gamma_p(x[0], x[1]); }

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main() {
  const double x[] = {2.3, 1.7};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}

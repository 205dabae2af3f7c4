// Boost.Math's erf with its default policy, which splits a long double by frexp and ldexp.
#include "derive.h"
#include <boost/math/special_functions/erf.hpp>

static double value(const double *x) { return boost::math::erf(x[0]) * boost::math::erfc(x[1]); }
DERIVE(value)

int main() {
  const double x[] = {1.7, 0.9};
  return CHECK(value, 2, x) != 0;
}

// Bessel functions of Boost.Math, by their arguments and by their orders.
#include <boost/math/special_functions/bessel.hpp>

#include "corpus.h"

namespace math = boost::math;

static double whole_order(const double *x) {
  return math::cyl_bessel_j(2, x[3]) * math::cyl_bessel_k(1, x[1]);
}
static double real_order(const double *x) {
  return math::cyl_bessel_j(x[0], x[3]) + math::cyl_bessel_i(x[2], x[1]);
}

DERIVE(whole_order)
DERIVE(real_order)

int main() {
  const double x[] = {0.37, 1.7, 1.3, 4.1};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(whole_order, size, x);
  failures += CHECK(real_order, size, x);
  const double whole[] = {0, 1, 1, 2};
  failures += CHECK(whole_order, size, whole) + CHECK(real_order, size, whole);
  return failures != 0;
}

// Kepler's equation by the iterations of Boost.Math whose derivatives converge with them.
// For a circle the first guess is the root, and no step is taken.
#include <boost/math/tools/roots.hpp>

#include "corpus.h"

using namespace boost::math::tools;

static double newton(const double *x) {
  const auto kepler = [&](double e) {
    return std::pair(e - x[0] * sin(e) - x[1], 1 - x[0] * cos(e));
  };
  return newton_raphson_iterate(kepler, x[1], 0.0, M_PI, 50);
}
static double halley(const double *x) {
  const auto kepler = [&](double e) {
    return std::tuple(e - x[0] * sin(e) - x[1], 1 - x[0] * cos(e), x[0] * sin(e));
  };
  return halley_iterate(kepler, x[1], 0.0, M_PI, 50);
}
static double quadratic(const double *x) {
  const auto [low, high] = quadratic_roots(x[0], x[1], -x[0] * x[1]);
  return low + 2 * high;
}

DERIVE(newton)
DERIVE(halley)
DERIVE(quadratic)

int main() {
  const double x[] = {0.37, 1.7};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(newton, size, x);
  failures += CHECK(halley, size, x);
  const double circle[] = {0, 1.7};
  failures += CHECK(newton, size, circle) + CHECK(halley, size, circle);
  // This is right or NaN.
  const double along[] = {1, 0};
  const double second =
      __enzyme_fwddiff((void *)newton_tangent, enzyme_dup, circle, along, enzyme_const, along);
  failures += named_failures("the second derivative", std::abs(second - sin(3.4)) > 1e-12);
  failures += CHECK(quadratic, size, x);
  return failures != 0;
}

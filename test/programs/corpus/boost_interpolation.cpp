// Interpolation by Boost.Math, with active values, abscissas and arguments.
#include <boost/math/interpolators/barycentric_rational.hpp>
#include <boost/math/interpolators/cardinal_cubic_b_spline.hpp>
#include <boost/math/interpolators/makima.hpp>
#include <boost/math/tools/polynomial.hpp>

#include "corpus.h"

namespace math = boost::math;

static std::vector<double> abscissas(const double *x) {
  std::vector<double> all;
  for (int i = 0; i < 7; i++)
    all.push_back(i + 0.2 * x[7 + i % 3]);
  return all;
}

static double spline(const double *x) {
  const math::interpolators::cardinal_cubic_b_spline<double> curve(x, 7, 0.1 * x[7],
                                                                   1 + 0.05 * x[8]);
  return curve(2.5 + 0.1 * x[10]) + curve.prime(3.5 + 0.1 * x[11]);
}
static double rational(const double *x) {
  const math::barycentric_rational<double> curve(abscissas(x).data(), x, 7);
  return curve(2.5 + 0.1 * x[10]);
}
static double akima(const double *x) {
  const math::interpolators::makima<std::vector<double>> curve(abscissas(x),
                                                               std::vector<double>(x, x + 7));
  return curve(2.5 + 0.1 * x[10]) + curve.prime(4.5);
}
static double polynomials(const double *x) {
  const math::tools::polynomial<double> a(x, 3), b(x + 4, 2);
  return (a * b + x[7] * a).prime()(x[8]);
}

DERIVE(spline)
DERIVE(rational)
DERIVE(akima)
DERIVE(polynomials)

int main() {
  double x[12];
  check_fill(12, x);
  int failures = 0;
  failures += CHECK(spline, 12, x);
  failures += CHECK(rational, 12, x);
  failures += CHECK(akima, 12, x);
  failures += CHECK(polynomials, 12, x);
  for (int i = 0; i < 12; i++)
    x[i] = i < 7 ? i * i : 0;
  failures += CHECK(spline, 12, x) + CHECK(rational, 12, x) + CHECK(akima, 12, x);
  return failures != 0;
}

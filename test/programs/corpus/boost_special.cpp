// Error functions, elliptic integrals, polynomials and other special functions of Boost.Math.
#include <boost/math/special_functions/ellint_1.hpp>
#include <boost/math/special_functions/ellint_2.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/jacobi_elliptic.hpp>
#include <boost/math/special_functions/lambert_w.hpp>
#include <boost/math/special_functions/legendre.hpp>
#include <boost/math/special_functions/owens_t.hpp>
#include <boost/math/special_functions/zeta.hpp>

#include "corpus.h"

namespace math = boost::math;

static double error_functions(const double *x) {
  return math::erf(x[0]) * math::erfc(x[1]) + math::erf_inv(x[2]) + math::erf(x[3]);
}
static double elliptic(const double *x) {
  return math::ellint_1(x[0], x[1]) * math::ellint_2(x[2]) + math::jacobi_sn(x[0], x[3]);
}
static double integrals(const double *x) {
  return math::expint(x[1]) * math::expint(2, x[0]) + math::owens_t(x[2], x[3]);
}
static double others(const double *x) {
  return math::zeta(x[3]) * math::lambert_w0(x[1]) + math::legendre_p(4, 2, x[0]);
}

DERIVE(error_functions)
DERIVE(elliptic)
DERIVE(integrals)
DERIVE(others)

int main() {
  const double x[] = {0.37, 1.7, 0.62, 3.1};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(error_functions, size, x);
  failures += CHECK(elliptic, size, x);
  failures += CHECK(integrals, size, x);
  failures += CHECK(others, size, x);
  const double zeros[] = {0, 0, 0, 2}, ones[] = {1, 1, 0, 1}, quarter[] = {0.25, 0, 0, 0};
  failures += CHECK(error_functions, size, zeros) + CHECK(elliptic, size, quarter) +
              CHECK(integrals, size, ones) + CHECK(others, size, zeros);
  return failures != 0;
}

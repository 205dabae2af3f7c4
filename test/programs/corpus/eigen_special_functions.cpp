// Special functions of arrays.
#include <unsupported/Eigen/SpecialFunctions>

#include "corpus.h"

using Five = Eigen::Array<double, 5, 1>;

static double gamma_family(const double *x) {
  const Five a = Five(x) + 2, b = Five(x + 5) + 1.5;
  return weigh(a.lgamma() + a.digamma() + Eigen::igamma(a, b) + Eigen::zeta(a + 1, b));
}
static double error_family(const double *x) {
  return weigh(Five(x).erf() * Five(x + 5).erfc() + (0.5 + 0.4 * Five(x)).ndtri());
}
static double bessel(const double *x) {
  const Five a = 3 * Five(x) + 4;
  return weigh(Eigen::bessel_j0(a) + Eigen::bessel_i1e(a) + Eigen::bessel_k0(a) +
               Eigen::bessel_y1(a));
}
static double beta(const double *x) {
  return weigh(Eigen::betainc(Five(x) + 2, Five(x + 5) + 3, 0.5 + 0.3 * Five(x + 2)));
}

DERIVE(gamma_family)
DERIVE(error_family)
DERIVE(bessel)
DERIVE(beta)

int main() {
  double x[10];
  check_fill(10, x);
  int failures = 0;
  failures += CHECK(gamma_family, 10, x);
  failures += CHECK(error_family, 10, x);
  failures += CHECK(bessel, 10, x);
  failures += CHECK(beta, 10, x);
  return failures != 0;
}

// Polynomials from their roots, and roots by the companion matrix.
#include <unsupported/Eigen/Polynomials>

#include "corpus.h"

using namespace Eigen;

static double from_roots(const double *x) {
  Vector<double, 5> coefficients;
  roots_to_monicPolynomial(Vector4d(x), coefficients);
  return poly_eval(coefficients, x[4]) + poly_eval(coefficients, 3 + x[5]) +
         cauchy_max_bound(coefficients);
}
static double roots(const double *x) {
  return PolynomialSolver<double, 3>(Vector4d(x[0], x[1], x[2], 2 + x[3])).roots().cwiseAbs().sum();
}

DERIVE(from_roots)
DERIVE(roots)

int main() {
  double x[8];
  check_fill(8, x);
  int failures = 0;
  failures += CHECK(from_roots, 8, x);
  failures += CHECK(roots, 8, x);
  // These are (t - 1) (t - 2) (t - 3), and t^3 - 1.
  const double whole[8] = {-6, 11, -6, -1}, cyclic[8] = {-1, 0, 0, -1};
  failures += CHECK(roots, 8, whole) + CHECK(roots, 8, cyclic);
  return failures != 0;
}

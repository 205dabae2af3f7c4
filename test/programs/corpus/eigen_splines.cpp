// A spline through points, with its derivatives.
#include <unsupported/Eigen/Splines>

#include "corpus.h"

using namespace Eigen;

static double evaluated(const double *x) {
  Spline2d::KnotVectorType knots(9);
  knots << 0, 0, 0, 0, 0.5 + 0.1 * x[10], 1, 1, 1, 1;
  const Spline2d curve(knots, Matrix<double, 2, 5>(x));
  return weigh(curve(0.2 + 0.1 * x[11])) + weigh(curve.derivatives(0.8, 2));
}
static double fitted(const double *x) {
  const Spline2d curve = SplineFitting<Spline2d>::Interpolate(Matrix<double, 2, 5>(x), 3);
  return weigh(curve(0.3));
}

DERIVE(evaluated)
DERIVE(fitted)

int main() {
  double x[12];
  check_fill(12, x);
  int failures = 0;
  failures += CHECK(evaluated, 12, x);
  failures += CHECK(fitted, 12, x);
  return failures != 0;
}

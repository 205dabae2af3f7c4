// A real power of a matrix, by its complex Schur form.
// notes: ?MatrixPower
#include <unsupported/Eigen/MatrixFunctions>

#include "corpus.h"

using namespace Eigen;

static double power(const double *x) {
  const Matrix2d a = Matrix2d(x) + 3 * Matrix2d::Identity();
  return weigh(Matrix2d(a.pow(0.3)));
}

DERIVE(power)

int main() {
  double x[4];
  check_fill(4, x);
  return CHECK(power, 4, x) != 0;
}

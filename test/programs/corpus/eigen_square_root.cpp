// The square root of a matrix, by its real Schur form.
#include <unsupported/Eigen/MatrixFunctions>

#include "corpus.h"

using namespace Eigen;

static double root(const double *x) {
  return weigh(Matrix3d((Matrix3d(x) + 3 * Matrix3d::Identity()).sqrt()));
}

DERIVE(root)

int main() {
  double x[9];
  check_fill(9, x);
  return CHECK(root, 9, x) != 0;
}

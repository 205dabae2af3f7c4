// The square root of a matrix, by its real Schur form.
#include <unsupported/Eigen/MatrixFunctions>

#include "special_matrices.h"

using namespace Eigen;

static double root(const double *x) {
  return weigh(Matrix3d((Matrix3d(x) + 3 * Matrix3d::Identity()).sqrt()));
}

DERIVE(root)

int main() {
  double x[9];
  check_fill(9, x);
  int failures = CHECK(root, 9, x);
  for (const Structure structure : structures) {
    fillWith(structure, 3, x);
    failures += CHECK(root, 9, x);
  }
  return failures != 0;
}

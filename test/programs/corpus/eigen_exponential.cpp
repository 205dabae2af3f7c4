// The matrix exponential, by scaling and squaring.
#include <unsupported/Eigen/MatrixFunctions>

#include "special_matrices.h"

using namespace Eigen;

static double exponential(const double *x) { return weigh(Matrix3d((4 * Matrix3d(x)).exp())); }

DERIVE(exponential)

int main() {
  double x[9];
  check_fill(9, x);
  int failures = CHECK(exponential, 9, x);
  const double zeros[9] = {};
  failures += CHECK(exponential, 9, zeros);
  for (const Structure structure : structures) {
    fillWith(structure, 3, x);
    failures += CHECK(exponential, 9, x);
  }
  return failures != 0;
}

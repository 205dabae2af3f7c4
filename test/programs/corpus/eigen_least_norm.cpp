// The solution of least norm, by the complete orthogonal decomposition.
#include <Eigen/QR>

#include "corpus.h"

using namespace Eigen;

static double least_norm(const double *x) {
  const Matrix<double, 3, 5> wide(x);
  return weigh(Vector<double, 5>(wide.completeOrthogonalDecomposition().solve(Vector3d(x + 15))));
}

DERIVE(least_norm)

int main() {
  double x[18];
  check_fill(18, x);
  int failures = CHECK(least_norm, 18, x);
  const double diagonal[18] = {1, 0, 0, 0, 3, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 1, 0, 1};
  failures += CHECK(least_norm, 18, diagonal);
  return failures != 0;
}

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
  return CHECK(least_norm, 18, x) != 0;
}

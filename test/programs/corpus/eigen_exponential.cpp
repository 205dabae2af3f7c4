// The matrix exponential, by scaling and squaring.
#include <unsupported/Eigen/MatrixFunctions>

#include "corpus.h"

using namespace Eigen;

static double exponential(const double *x) { return weigh(Matrix3d((4 * Matrix3d(x)).exp())); }

DERIVE(exponential)

int main() {
  double x[9];
  check_fill(9, x);
  return CHECK(exponential, 9, x) != 0;
}

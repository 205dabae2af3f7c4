// Kronecker products, dense and sparse.
#include "springs.h"
#include <unsupported/Eigen/KroneckerProduct>

#include "corpus.h"

using namespace Eigen;

static double dense(const double *x) {
  return weigh(Matrix<double, 6, 6>(kroneckerProduct(Matrix2d(x), x[13] * Matrix3d(x + 4))));
}
static double sparse(const double *x) {
  const Stiffness product = kroneckerProduct(springs(x), Matrix2d(x + 20).sparseView());
  return weigh(product.valuePtr(), product.nonZeros());
}

DERIVE(dense)
DERIVE(sparse)

int main() {
  double x[24];
  check_fill(24, x);
  int failures = 0;
  failures += CHECK(dense, 24, x);
  failures += CHECK(sparse, 24, x);
  return failures != 0;
}

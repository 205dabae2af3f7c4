// Singular values by divide and conquer, which is made to start at a small size.
// known failure: it finds roots by bisection, whose steps do not have the derivative of the root.
// levels: O2
#include <Eigen/SVD>

#include "corpus.h"

using namespace Eigen;

static double values(const double *x) {
  BDCSVD<MatrixXd> svd;
  svd.setSwitchSize(4);
  return weigh(svd.compute(MatrixXd::Map(x, 6, 6)).singularValues());
}

DERIVE(values)

int main() {
  double x[36];
  check_fill(36, x);
  return CHECK(values, 36, x) != 0;
}

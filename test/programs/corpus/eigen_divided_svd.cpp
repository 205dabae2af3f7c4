// Singular values by divide and conquer. A small matrix goes to JacobiSVD.
// flags: -w
// levels: O0
#include <Eigen/SVD>

#include "corpus.h"

using namespace Eigen;

static int smallest_divided = 16;

static double values(const double *x) {
  BDCSVD<MatrixXd> svd;
  svd.setSwitchSize(smallest_divided);
  return weigh(svd.compute(MatrixXd::Map(x, 6, 6)).singularValues());
}

DERIVE(values)

int main() {
  double x[36];
  check_fill(36, x);
  if (CHECK(values, 36, x) != 0)
    return 1;
  smallest_divided = 4;
  return CHECK(values, 36, x) != 0;
}

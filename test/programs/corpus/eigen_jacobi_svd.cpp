// The polar factor and the singular values by JacobiSVD.
#include <Eigen/SVD>

#include "corpus.h"

using namespace Eigen;

static double polar(const double *x) {
  const JacobiSVD<Matrix3d> svd(Matrix3d(x) + Matrix3d::Identity(), ComputeFullU | ComputeFullV);
  return weigh(svd.matrixU() * svd.matrixV().transpose());
}
static double rectangular(const double *x) {
  return weigh(Matrix<double, 4, 3>(x).jacobiSvd().singularValues());
}

DERIVE(polar)
DERIVE(rectangular)

int main() {
  double x[12];
  check_fill(12, x);
  int failures = 0;
  failures += CHECK(polar, 12, x);
  failures += CHECK(rectangular, 12, x);
  return failures != 0;
}

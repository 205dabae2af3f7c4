// The polar factor and the singular values by JacobiSVD.
#include <Eigen/SVD>

#include "special_matrices.h"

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
  for (const Structure structure : {diagonal, upper, lower, tridiagonal}) {
    std::fill_n(x, 12, 0), fillWith(structure, 3, x);
    failures += CHECK(polar, 12, x);
  }
  const double whole[12] = {1, 0, 0, 0, 0, 3, 0, 0, 0, 0, 2, 0};
  failures += CHECK(rectangular, 12, whole);
  return failures != 0;
}

// LLT and LDLT: solves, the factor, and an update of rank one.
#include <Eigen/Cholesky>

#include "special_matrices.h"

using namespace Eigen;

template <class Square> static Square definite(const double *x, int n) {
  const Square root = Square::Map(x, n, n);
  return root.lazyProduct(root.transpose()) + Square::Identity(n, n);
}

static double likelihood(const double *x) {
  const LLT<MatrixXd> factor(definite<MatrixXd>(x, 5));
  return factor.matrixL().solve(VectorXd::Map(x + 25, 5)).squaredNorm() +
         factor.matrixLLT().diagonal().array().log().sum();
}
static double updated(const double *x) {
  LLT<Matrix3d> factor(definite<Matrix3d>(x, 3));
  return weigh(Matrix3d(factor.rankUpdate(Vector3d(x + 9), 0.7).matrixU()));
}
static double pivoted(const double *x) {
  return weigh(Vector4d(definite<Matrix4d>(x, 4).ldlt().solve(Vector4d(x + 16))));
}

DERIVE(likelihood)
DERIVE(updated)
DERIVE(pivoted)

int main() {
  double x[30];
  check_fill(30, x);
  int failures = 0;
  failures += CHECK(likelihood, 30, x);
  failures += CHECK(updated, 30, x);
  failures += CHECK(pivoted, 30, x);
  for (const Structure structure : structures) {
    std::fill_n(x, 30, 0), fillWith(structure, 5, x), x[29] = 1;
    failures += CHECK(likelihood, 30, x);
    std::fill_n(x, 30, 0), fillWith(structure, 3, x), x[10] = 1;
    failures += CHECK(updated, 30, x);
    std::fill_n(x, 30, 0), fillWith(structure, 4, x), x[19] = 1;
    failures += CHECK(pivoted, 30, x);
  }
  return failures != 0;
}

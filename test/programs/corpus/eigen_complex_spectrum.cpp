// ComplexEigenSolver, and the eigenvalues of a Hermitian matrix.
#include <Eigen/Eigenvalues>

#include "special_matrices.h"

using namespace Eigen;

static Matrix3cd matrix(const double *x) {
  return Matrix3d(x) + std::complex<double>(0, 1) * Matrix3d(x + 9);
}

static double general(const double *x) {
  return ComplexEigenSolver<Matrix3cd>(matrix(x), false).eigenvalues().cwiseAbs().sum();
}
static double hermitian(const double *x) {
  return weigh(SelfAdjointEigenSolver<Matrix3cd>(matrix(x) + matrix(x).adjoint(), EigenvaluesOnly)
                   .eigenvalues());
}

DERIVE(general)
DERIVE(hermitian)

int main() {
  double x[18];
  check_fill(18, x);
  int failures = 0;
  failures += CHECK(general, 18, x);
  failures += CHECK(hermitian, 18, x);
  for (const Structure structure : {diagonal, upper, lower, tridiagonal}) {
    std::fill_n(x, 18, 0), fillWith(structure, 3, x);
    failures += CHECK(general, 18, x) + CHECK(hermitian, 18, x);
  }
  return failures != 0;
}

// The modes of a stiffness and a mass matrix.
#include <Eigen/Eigenvalues>

#include "special_matrices.h"

using namespace Eigen;

static double modes(const double *x) {
  const Matrix3d a(x), b(x + 9);
  const GeneralizedSelfAdjointEigenSolver<Matrix3d> solver(
      a + a.transpose(), b * b.transpose() + Matrix3d::Identity());
  return weigh(solver.eigenvalues()) + weigh(solver.eigenvectors().cwiseAbs2());
}

DERIVE(modes)

int main() {
  double x[18];
  check_fill(18, x);
  int failures = CHECK(modes, 18, x);
  for (const Structure structure : {diagonal, upper, lower, tridiagonal}) {
    std::fill_n(x, 18, 0), fillWith(structure, 3, x);
    failures += CHECK(modes, 18, x);
  }
  return failures != 0;
}

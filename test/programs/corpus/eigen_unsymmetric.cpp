// EigenSolver, on a matrix whose eigenvalues are distinct. No result depends on their order.
#include <Eigen/Eigenvalues>

#include "special_matrices.h"

using namespace Eigen;

static double radius(const double *x) {
  return EigenSolver<Matrix3d>(Matrix3d(x), false).eigenvalues().cwiseAbs().maxCoeff();
}
static double with_vectors(const double *x) {
  const EigenSolver<Matrix3d> solver{Matrix3d(x)};
  return weigh(solver.eigenvectors().cwiseAbs2() * solver.eigenvalues().cwiseAbs());
}

DERIVE(radius)
DERIVE(with_vectors)

int main() {
  double x[9];
  check_fill(9, x);
  int failures = 0;
  failures += CHECK(radius, 9, x);
  failures += CHECK(with_vectors, 9, x);
  for (const Structure structure : {diagonal, upper, lower, tridiagonal}) {
    std::fill_n(x, 9, 0), fillWith(structure, 3, x);
    failures += CHECK(radius, 9, x) + CHECK(with_vectors, 9, x);
  }
  return failures != 0;
}

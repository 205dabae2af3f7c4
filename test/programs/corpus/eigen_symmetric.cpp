// The symmetric eigenproblem, by iteration and in closed form.
#include <Eigen/Eigenvalues>

#include "special_matrices.h"

using namespace Eigen;

static double iterated(const double *x) {
  const SelfAdjointEigenSolver<Matrix4d> solver(Matrix4d(x) + Matrix4d(x).transpose());
  return weigh(solver.eigenvalues()) + weigh(solver.eigenvectors().cwiseAbs2());
}
static double direct(const double *x) {
  SelfAdjointEigenSolver<Matrix3d> solver;
  solver.computeDirect(Matrix3d(x) + Matrix3d(x).transpose());
  return weigh(solver.eigenvalues()) + weigh(solver.eigenvectors().cwiseAbs2());
}

DERIVE(iterated)
DERIVE(direct)

int main() {
  double x[16];
  check_fill(16, x);
  int failures = 0;
  failures += CHECK(iterated, 16, x);
  failures += CHECK(direct, 16, x);
  for (const Structure structure : {diagonal, upper, lower, tridiagonal}) {
    std::fill_n(x, 16, 0), fillWith(structure, 4, x);
    failures += CHECK(iterated, 16, x);
    std::fill_n(x, 16, 0), fillWith(structure, 3, x);
    failures += CHECK(direct, 16, x);
  }
  return failures != 0;
}

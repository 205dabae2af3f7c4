// LU with partial and with full pivoting.
#include <Eigen/LU>

#include "special_matrices.h"

using namespace Eigen;

static double partial(const double *x) {
  const PartialPivLU<MatrixXd> lu(MatrixXd::Map(x, 5, 5) + 2 * MatrixXd::Identity(5, 5));
  return weigh(VectorXd(lu.solve(VectorXd::Map(x + 25, 5)))) + 0.1 * lu.determinant();
}
static double full(const double *x) {
  const FullPivLU<Matrix3d> lu(Matrix3d(x) + Matrix3d(Vector3d(4, 3, 2).asDiagonal()));
  return weigh(Vector3d(lu.solve(Vector3d(x + 9)))) + lu.determinant();
}

DERIVE(partial)
DERIVE(full)

int main() {
  double x[30];
  check_fill(30, x);
  int failures = 0;
  failures += CHECK(partial, 30, x);
  failures += CHECK(full, 30, x);
  for (const Structure structure : structures) {
    std::fill_n(x, 30, 0), fillWith(structure, 5, x), x[29] = 1;
    failures += CHECK(partial, 30, x);
    std::fill_n(x, 30, 0), fillWith(structure, 3, x), x[11] = 1;
    failures += CHECK(full, 30, x);
  }
  return failures != 0;
}

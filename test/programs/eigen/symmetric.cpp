// Hermitian eigenproblems of diagonal matrices, where Eigen's iteration does not start.
// levels: O0
#include "special.h"
#include <Eigen/Eigenvalues>

template <class Solver> static double largest(const Solver &solver) {
  const Index last = solver.eigenvalues().size() - 1;
  return solver.eigenvalues().squaredNorm() +
         weigh_pair(solver.eigenvectors(), solver.eigenvectors(), last);
}

static double dynamic(const double *x) {
  const MatrixXcd a = load<MatrixXcd>(x, 4, 4);
  return largest(SelfAdjointEigenSolver<MatrixXcd>(a + a.adjoint()));
}
static double values(const double *x) {
  const MatrixXcd a = load<MatrixXcd>(x, 4, 4);
  const SelfAdjointEigenSolver<MatrixXcd> solver(a + a.adjoint(), EigenvaluesOnly);
  return solver.eigenvalues().squaredNorm() + solver.eigenvalues().sum();
}
static double direct(const double *x) {
  return largest(SelfAdjointEigenSolver<Matrix3d>().computeDirect(load<Matrix3d>(x, 3, 3)));
}
static double direct_values(const double *x) {
  SelfAdjointEigenSolver<Matrix3d> solver;
  return solver.computeDirect(load<Matrix3d>(x, 3, 3), EigenvaluesOnly).eigenvalues().squaredNorm();
}
static double tridiagonal(const double *x) {
  return largest(
      SelfAdjointEigenSolver<Matrix3d>().computeFromTridiagonal(Vector3d(x), Vector2d(x + 3)));
}
static double single(const double *x) {
  return largest(SelfAdjointEigenSolver<Matrix2f>().computeDirect(load<Matrix2f>(x, 2, 2)));
}

DERIVE_ALL(dynamic, values, direct, direct_values, tridiagonal, single)

int main() {
  int failures = CHECK_AT(dynamic, drawn(32)) + CHECK_AT(direct, drawn(9));
  failures += CHECK_AT(dynamic, diagonal(4, 4, {1, 4, -2, 3}, 2));
  failures += CHECK_AT(dynamic, diagonal(4, 4, {1, 4, 1, 1}, 2));
  failures += CHECK_NAN(dynamic, diagonal(4, 4, {1, 4, 4, 2}, 2));
  failures += CHECK_AT(values, diagonal(4, 4, {1, 1, 1, 1}, 2));
  failures += CHECK_AT(values, diagonal(4, 4, {}, 2));
  failures += CHECK_AT(direct, diagonal(3, 3, {5, 2, 1}));
  failures += CHECK_AT(direct, diagonal(3, 3, {2, 5, 2}));
  failures += CHECK_NAN(direct, diagonal(3, 3, {5, 2, 5}));
  failures += CHECK_AT(direct_values, diagonal(3, 3, {1, 1, 1}));
  failures += CHECK_AT(direct_values, drawn(9));
  failures += CHECK_AT(tridiagonal, {1, 3, 2, 0, 0});
  chosen = single;
  failures += CHECK_SINGLE(any, 4, diagonal(2, 2, {1, 3}).data());
  return failures != 0;
}

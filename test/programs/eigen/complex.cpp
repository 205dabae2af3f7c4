// Complex eigenproblems, Schur forms and reductions of fixed size, and their second derivatives.
// levels: O0
#include "special.h"
#include <Eigen/Eigenvalues>

using ByRows = Matrix<std::complex<double>, 3, 3, RowMajor>;

static double vectors(const double *x) {
  const ComplexEigenSolver<ByRows> solver(load<ByRows>(x, 3, 3));
  return weigh(solver.eigenvalues()) + weigh_pair(solver.eigenvectors(), solver.eigenvectors(), 2);
}
static double values(const double *x) {
  const ComplexEigenSolver<ByRows> solver(load<ByRows>(x, 3, 3), false);
  return solver.eigenvalues().squaredNorm() + solver.eigenvalues().sum().imag();
}
static double with_phases(const double *x) {
  return weigh(ComplexEigenSolver<ByRows>(load<ByRows>(x, 3, 3)).eigenvectors());
}
static double schur(const double *x) {
  const ComplexSchur<Matrix3d> form{Matrix3d(x)};
  double sum = 0;
  for (Index j = 0; j < 3; j++)
    for (Index i = 0; i <= j; i++)
      sum += std::real(form.matrixU()(0, i) * form.matrixT()(i, j) * conj(form.matrixU()(1, j)));
  return sum;
}
static double tridiagonal(const double *x) {
  const Tridiagonalization<ByRows> form(load<ByRows>(x, 3, 3));
  const ByRows q = form.matrixQ();
  return weigh(form.diagonal()) + weigh(form.subDiagonal().cwiseAbs2()) + weigh_pair(q, q, 1);
}

DERIVE_ALL(vectors, values, with_phases, schur, tridiagonal)

// The first component of the main axis of a 2 by 2 matrix, which is diagonal at 0.
static double axis(const double *x) {
  const RealSchur<Matrix2d> form(Matrix2d(x) + Matrix2d{{3, 0}, {0, 1}});
  return form.matrixU()(0, 0) * form.matrixU()(1, 0) + pow(form.matrixT()(0, 0), 3);
}
DERIVE(axis)

static double slope(const double *x) {
  double g[4] = {};
  axis_gradient(x, g);
  return 0.3 * g[0] - g[1] + 0.5 * g[2] + 0.7 * g[3];
}
DERIVE(slope)

static std::vector<double> real(const std::vector<double> &x) {
  std::vector<double> pairs(2 * x.size());
  for (size_t i = 0; i < x.size(); i++)
    pairs[2 * i] = x[i];
  return pairs;
}

int main() {
  const std::vector<double> distinct = diagonal(3, 3, {1, 4, -2}),
                            upper = {1, 0, 0, 2, 3, 0, -1, 1, 2},
                            springs = {2, -1, 0, -1, 2, -1, 0, -1, 2};
  int failures = CHECK_GIVEN(with_phases, drawn(18)) + CHECK_AT(schur, drawn(9));
  for (const auto &a : {distinct, upper, springs})
    failures += CHECK_AT(vectors, real(a)) + CHECK_AT(schur, a);
  failures += CHECK_AT(schur, {0, 1, 0, 0, 0, 1, 1, 0, 0});
  failures += CHECK_AT(vectors, drawn(18)) + CHECK_AT(values, diagonal(3, 3, {1, 1, 1}, 2));
  failures += CHECK_NAN(vectors, diagonal(3, 3, {1, 2, 2}, 2));
  failures += CHECK_AT(tridiagonal, drawn(18)) + CHECK_AT(tridiagonal, real(springs));
  const std::vector<double> zeros(4);
  return failures + CHECK(axis, 4, zeros.data()) + CHECK(slope, 4, zeros.data()) != 0;
}

// Singular value decompositions of diagonal matrices, of singular ones, and by divide and conquer.
// levels: O0
#include "special.h"
#include <Eigen/LU>
#include <Eigen/SVD>

template <class Svd> static double pairs(const Svd &svd) {
  double sum = weigh(svd.singularValues());
  for (Index j = 0; j < svd.singularValues().size(); j++)
    sum += weigh_pair(svd.matrixU(), svd.matrixV(), j);
  return sum;
}

static int rows, cols, options;

static double jacobi(const double *x) {
  const JacobiSVD<MatrixXd> svd(load<MatrixXd>(x, rows, cols), options);
  if (svd.computeU() && svd.computeV())
    return pairs(svd);
  if (svd.computeV())
    return weigh_pair(svd.matrixV(), svd.matrixV(), svd.matrixV().cols() - 1);
  return svd.singularValues().sum();
}
static double divided(const double *x) {
  BDCSVD<MatrixXd> svd;
  svd.setSwitchSize(5);
  return pairs(svd.compute(load<MatrixXd>(x, rows, cols), ComputeThinU | ComputeThinV));
}
static double solutions(const double *x) {
  const MatrixXd a = load<MatrixXd>(x, rows, cols);
  const VectorXd b = a.col(0) + VectorXd::Ones(rows);
  const VectorXd first = JacobiSVD<MatrixXd>(a, ComputeThinU | ComputeThinV).solve(b);
  const VectorXd second = BDCSVD<MatrixXd>(a, ComputeThinU | ComputeThinV).solve(b);
  return weigh(first) + second.squaredNorm();
}
// Kabsch's rotation.
static double rotation(const double *x) {
  using M = Matrix<double, 3, 3, RowMajor>;
  const JacobiSVD<M> svd(load<M>(x, 3, 3), ComputeFullU | ComputeFullV);
  const double sign = svd.matrixU().determinant() * svd.matrixV().determinant() < 0 ? -1 : 1;
  return weigh(M(svd.matrixU() * Vector3d(1, 1, sign).asDiagonal() * svd.matrixV().transpose()));
}
static double complex_pairs(const double *x) {
  return pairs(JacobiSVD<Matrix2cd>(load<Matrix2cd>(x, 2, 2), ComputeFullU | ComputeFullV));
}
static double phases(const double *x) {
  return weigh(JacobiSVD<Matrix2cd>(load<Matrix2cd>(x, 2, 2), ComputeFullU).matrixU());
}

DERIVE_ALL(jacobi, divided, solutions, rotation, complex_pairs, phases)

int main() {
  int failures = 0;
  for (const auto &[m, n] : {std::pair(3, 3), {5, 3}, {3, 4}})
    for (const int each :
         {ComputeThinU | ComputeThinV, ComputeFullU | ComputeFullV, +ComputeFullV, 0}) {
      rows = m, cols = n, options = each;
      failures += CHECK_AT(jacobi, drawn(m * n)) + CHECK_AT(jacobi, diagonal(m, n, {2, -3, 1}));
    }
  rows = 5, cols = 3, options = 0;
  failures += CHECK_AT(jacobi, diagonal(5, 3, {1, 1, 1}));
  options = ComputeThinV;
  failures += CHECK_AT(jacobi, diagonal(5, 3, {1, 0, 1}));
  failures += CHECK_NAN(jacobi, diagonal(5, 3, {1, 2, 1}));
  failures += CHECK_AT(divided, diagonal(5, 3, {2, -3, 1}));
  for (const auto &[m, n] : {std::pair(3, 3), {20, 3}, {3, 4}}) {
    rows = m, cols = n;
    failures += CHECK_AT(solutions, diagonal(m, n, {1, 1, 1}));
    failures += CHECK_AT(solutions, diagonal(m, n, {1, 2, -2}));
  }
  rows = 6, cols = 7;
  failures += CHECK_AT(divided, drawn(42));
  // Beside a diagonal matrix the results of BDCSVD are too inexact for differences.
  options = ComputeThinU | ComputeThinV, chosen = divided;
  failures +=
      check(42, diagonal(6, 7, {2, -3, 1, 4, 6, 5}).data(), jacobi, any_gradient, any_tangent);
  failures += CHECK_AT(rotation, diagonal(3, 3, {2, 3, 1}));
  failures += CHECK_AT(rotation, {1, 2, 3, -1, 0.5, 2, 0, 2.5, 5});
  failures += CHECK_AT(complex_pairs, diagonal(2, 2, {1, -2}, 2)) + CHECK_AT(phases, drawn(8));
  return failures != 0;
}

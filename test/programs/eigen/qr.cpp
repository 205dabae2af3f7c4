// QR decompositions of matrices that are triangular already, whose reflectors Eigen skips.
// levels: O0
#include "special.h"
#include <Eigen/QR>

static int rows, cols;

template <class Qr> static double solution(const double *x) {
  using M = typename Qr::MatrixType;
  using V = Matrix<typename M::Scalar, Dynamic, 1>;
  const int entries = (NumTraits<typename M::Scalar>::IsComplex ? 2 : 1) * rows * cols;
  return weigh(V(Qr(load<M>(x, rows, cols)).solve(load<V>(x + entries, rows, 1))));
}

static double plain(const double *x) { return solution<HouseholderQR<MatrixXd>>(x); }
static double by_columns(const double *x) { return solution<ColPivHouseholderQR<MatrixXcd>>(x); }
static double fully(const double *x) { return solution<FullPivHouseholderQR<MatrixXd>>(x); }

// Q and R, with the signs that make R's diagonal positive. Q is formed, and applied on the right.
static double factors(const double *x) {
  const HouseholderQR<MatrixXd> qr(load<MatrixXd>(x, rows, cols));
  const MatrixXd q = qr.householderQ();
  MatrixXd row = load<MatrixXd>(x, 1, rows);
  row = row * qr.householderQ();
  double sum = 0;
  for (Index j = 0; j < cols; j++)
    sum += (qr.matrixQR()(j, j) < 0 ? -1 : 1) * cos(j) *
           (weigh(q.col(j)) + row(0, j) + weigh(qr.matrixQR().row(j).tail(cols - j)));
  return sum;
}

// Three numbers move a matrix that is large enough for Eigen's blocks.
static double in_blocks(const double *x) {
  std::vector<double> a(rows * cols);
  for (int i = 0; i < rows * cols; i++)
    a[i] = (i % (rows + 1) == 0) + 0.1 * x[i % 3] * sin(i * i);
  return factors(a.data());
}

// The second column takes no part in the solution.
static double deficient(const double *x) {
  MatrixXcd a = MatrixXcd::Zero(4, 3);
  a.col(0) = load<VectorXcd>(x, 4, 1), a.col(2) = load<VectorXcd>(x + 8, 4, 1);
  return weigh(VectorXcd(ColPivHouseholderQR<MatrixXcd>(a).solve(VectorXcd(VectorXcd::Ones(4)))));
}

// A program that applies a skipped reflector itself does not say on which side its sign stands.
static double by_hand(const double *x) {
  const HouseholderQR<MatrixXd> qr(load<MatrixXd>(x, 3, 3));
  Vector3d b(1, 2, 3);
  double work = 0;
  b.applyHouseholderOnTheLeft(qr.matrixQR().col(0).tail(2), qr.hCoeffs()[0], &work);
  return b[1];
}

DERIVE_ALL(deficient, by_hand, plain, by_columns, fully, factors, in_blocks)

int main() {
  int failures = 0;
  for (const int m : {3, 4}) {
    rows = m, cols = 3;
    const auto with_load = [](std::vector<double> x) { return x.back() = 1, x.end()[-2] = -2, x; };
    failures += CHECK_AT(plain, with_load(diagonal(m, 3, {1, 1, 1}, 1, m)));
    failures += CHECK_AT(fully, with_load(diagonal(m, 3, {1, -3, 2}, 1, m)));
    failures += CHECK_AT(by_columns, with_load(diagonal(m, 3, {1, -3, 2}, 2, 2 * m)));
    failures += CHECK_AT(factors, diagonal(m, 3, {1, -1, 2}));
  }
  // Only the second reflector is skipped.
  failures += CHECK_AT(factors, {3, 4, 0, 0, 1, 2, 0, 0, 1, -1, 2, 1});
  failures += CHECK_AT(deficient, diagonal(4, 2, {1, 2}, 2));
  failures += CHECK_AT(by_hand, drawn(9)) + CHECK_NAN(by_hand, diagonal(3, 3, {1, 1, 1}));
  rows = 53, cols = 51;
  failures += CHECK_AT(in_blocks, {0, 0, 0});
  return failures != 0;
}

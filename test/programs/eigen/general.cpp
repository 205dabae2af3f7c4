// Eigenproblems and Schur forms of real matrices on which Eigen's iteration has little to do.
// levels: O0
#include "special.h"
#include <Eigen/Eigenvalues>

static int n;

// No order, sign or phase matters to these two.
template <class Values> static double of_values(const Values &w) {
  double sum = 0;
  for (Index j = 0; j < w.size(); j++)
    sum += std::real(std::exp(0.3 * w[j]) + 0.1 * w[j] * w[j]);
  return sum;
}
template <class Solver> static double of_largest(const Solver &solver) {
  const VectorXcd w = solver.eigenvalues();
  const MatrixXcd v = solver.eigenvectors();
  Index top = 0;
  for (Index j = 1; j < n; j++)
    top = w[j].real() + 0.01 * w[j].imag() > w[top].real() + 0.01 * w[top].imag() ? j : top;
  double sum = of_values(w);
  for (Index i = 0; i < n; i++)
    sum += std::real(v(i, top) * conj(v((i + 1) % n, top)) * std::complex(1.0 + i, 0.7));
  return sum;
}

static double values(const double *x) { return of_values(load<MatrixXd>(x, n, n).eigenvalues()); }
static double vectors(const double *x) {
  return of_largest(EigenSolver<MatrixXd>(load<MatrixXd>(x, n, n)));
}
// These have Eigen's scales, phases and angles, but not its signs, which rounding may decide.
template <class M> static double squared(const M &m) {
  double sum = 0;
  for (Index j = 0; j < m.cols(); j++)
    for (Index i = 0; i < m.rows(); i++)
      sum += std::real(m(i, j) * m(i, j) * std::complex(1.0, 0.7)) * sin(1.0 + i + 2.3 * j);
  return sum;
}
static double as_given(const double *x) {
  return squared(EigenSolver<MatrixXd>(load<MatrixXd>(x, n, n)).pseudoEigenvectors());
}

static double schur(const double *x) {
  const RealSchur<MatrixXd> form(load<MatrixXd>(x, n, n));
  return squared(form.matrixU()) + squared(form.matrixT());
}
// The matrix again, from the entries that a Schur form may have.
static double rebuilt(const MatrixXd &left, const MatrixXd &form, const MatrixXd &right) {
  double sum = 0;
  for (Index j = 0; j < n; j++)
    for (Index i = 0; i < std::min<Index>(j + 2, n); i++)
      for (Index k = 0; k < n * n; k++)
        sum += left(k % n, i) * form(i, j) * right(j, k / n) * sin(1.0 + k);
  return sum;
}
static double from_schur(const double *x) {
  const RealSchur<MatrixXd> form(load<MatrixXd>(x, n, n));
  return rebuilt(form.matrixU(), form.matrixT(), form.matrixU().transpose());
}
static double in_two_steps(const double *x) {
  const HessenbergDecomposition<MatrixXd> first(load<MatrixXd>(x, n, n));
  RealSchur<MatrixXd> form(n);
  form.computeFromHessenberg(first.matrixH(), MatrixXd(first.matrixQ()), true);
  return rebuilt(form.matrixU(), form.matrixT(), form.matrixU().transpose());
}
static double hessenberg(const double *x) {
  const HessenbergDecomposition<MatrixXd> form(load<MatrixXd>(x, n, n));
  return squared(MatrixXd(form.matrixH())) + squared(MatrixXd(form.matrixQ()));
}

static double pencil(const double *x) {
  return of_largest(
      GeneralizedEigenSolver<MatrixXd>(load<MatrixXd>(x, n, n), load<MatrixXd>(x + n * n, n, n)));
}
static double pencil_values(const double *x) {
  const MatrixXd a = load<MatrixXd>(x, n, n), b = load<MatrixXd>(x + n * n, n, n);
  return of_values(VectorXcd(GeneralizedEigenSolver<MatrixXd>(a, b, false).eigenvalues()));
}
static double pencil_as_given(const double *x) {
  const GeneralizedEigenSolver<MatrixXd> solver(load<MatrixXd>(x, n, n),
                                                load<MatrixXd>(x + n * n, n, n));
  return squared(solver.alphas()) + squared(solver.betas()) + squared(solver.eigenvectors());
}
static double qz(const double *x) {
  const RealQZ<MatrixXd> form(load<MatrixXd>(x, n, n), load<MatrixXd>(x + n * n, n, n));
  return squared(form.matrixQ()) + squared(form.matrixZ()) + squared(form.matrixS()) +
         squared(form.matrixT());
}
static double from_qz(const double *x) {
  const RealQZ<MatrixXd> form(load<MatrixXd>(x, n, n), load<MatrixXd>(x + n * n, n, n));
  return rebuilt(form.matrixQ(), form.matrixS(), form.matrixZ()) +
         2 * rebuilt(form.matrixQ(), form.matrixT(), form.matrixZ());
}

DERIVE_ALL(values, vectors, as_given, schur, from_schur, in_two_steps, hessenberg, pencil,
           pencil_values, pencil_as_given, qz, from_qz)

static std::vector<double> both(std::vector<double> a, const std::vector<double> &b) {
  return a.insert(a.end(), b.begin(), b.end()), a;
}

int main() {
  int failures = 0;
  for (n = 1; n <= 5; n++) {
    const std::vector<double> a = drawn(n * n), ab = drawn(2 * n * n);
    failures += CHECK_AT(values, a) + CHECK_AT(vectors, a) + CHECK_AT(hessenberg, a);
    failures += CHECK_AT(in_two_steps, a) + CHECK_AT(from_qz, ab) + CHECK_AT(from_schur, a);
  }
  n = 3;
  const std::vector<double> identity = diagonal(3, 3, {1, 1, 1}), ones(9, 1),
                            distinct = diagonal(3, 3, {1, 4, -2}),
                            upper = {1, 0, 0, 2, 3, 0, -1, 1, 2},
                            lower = {1, 2, -1, 0, 3, 1, 0, 0, 2},
                            turning = {2, 1, 0, -1, 2, 0, 1, 3, 1},
                            cyclic = {0, 1, 0, 0, 0, 1, 1, 0, 0},
                            springs = {2, -1, 0, -1, 2, -1, 0, -1, 2};
  for (const auto &a : {distinct, upper, lower, turning, cyclic, springs}) {
    failures += CHECK_AT(values, a) + CHECK_AT(vectors, a) + CHECK_AT(from_schur, a);
    failures += CHECK_AT(pencil, both(a, identity));
    failures += CHECK_AT(from_qz, both(a, diagonal(3, 3, {3, 1, 5})));
  }
  // The angle of a complex pair often has more rounding errors than differences can bear. Here not.
  const std::vector<double> with_pair = {1, 2, 2, -1, -3, 2, -2, -2, -1},
                            over = both(with_pair, {1, 0.1, 0, 0.2, 1.3, -0.1, 0, 0.1, 0.8});
  failures += CHECK_GIVEN(as_given, with_pair) + CHECK_GIVEN(schur, with_pair);
  failures += CHECK_GIVEN(pencil_as_given, over) + CHECK_GIVEN(qz, over);
  for (const auto &a : {identity, ones, diagonal(3, 3, {1, 2, 1})})
    failures += CHECK_AT(values, a) + CHECK_AT(pencil_values, both(a, identity));
  failures += CHECK_AT(values, diagonal(3, 3, {}));
  for (const auto &a : {ones, diagonal(3, 3, {1, 1, 2})})
    failures += CHECK_AT(vectors, a) + CHECK_AT(pencil, both(a, identity));
  failures += CHECK_AT(hessenberg, springs) + CHECK_AT(in_two_steps, springs);
  failures += CHECK_NAN(hessenberg, upper);
  failures += CHECK_NAN(vectors, identity) + CHECK_NAN(from_schur, identity);
  failures += CHECK_NAN(as_given, diagonal(3, 3, {1, 1, 2}));
  failures += CHECK_NAN(values, {1, 0, 0, 1, 1, 0, 0, 0, 2});
  failures += CHECK_NAN(pencil_as_given, both(identity, identity));
  failures += CHECK_NAN(from_qz, both(identity, identity));
  // The first shifts are eigenvalues, so that rounding errors decide on the next rotation.
  n = 5;
  std::vector<double> skew(25);
  for (int i = 0; i < 5; i++)
    skew[6 * i] = 0.3;
  for (int i = 0; i < 4; i++)
    skew[6 * i + 1] = 0.7, skew[6 * i + 5] = -0.7;
  failures += CHECK_AT(from_schur, skew);
  return failures != 0;
}

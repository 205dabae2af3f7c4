// Functions in which Eigen tests for a zero before it divides by one, or drops it.
// levels: O0
#include "special.h"
#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <Eigen/Jacobi>
#include <Eigen/SparseCore>

// The length overwrites the first operand.
static double givens(const double *x) {
  JacobiRotation<double> turn;
  double length = x[0];
  turn.makeGivens(length, x[1], &length);
  return turn.c() + 2 * turn.s() + 3 * length;
}
static double complex_givens(const double *x) {
  JacobiRotation<std::complex<double>> turn;
  std::complex<double> length;
  turn.makeGivens({x[0], x[1]}, {x[2], x[3]}, &length);
  return weigh(Vector3cd(turn.c(), turn.s(), length));
}
static double jacobi(const double *x) {
  JacobiRotation<double> turn;
  turn.makeJacobi(x[0], x[1], x[2]);
  return turn.c() + 2 * turn.s();
}
static double reflected(const double *x) {
  Vector2d vector;
  double tau = 0, beta = 0, work = 0;
  Vector3d(x).makeHouseholder(vector, tau, beta);
  Vector3d b(1, 2, 3);
  b.applyHouseholderOnTheLeft(vector, tau, &work);
  return b[1];
}
static double roots(const double *x) { return weigh(load<Array4cd>(x, 4, 1).sqrt().eval()); }
static double length(const double *x) { return numext::hypot(x[0], x[1]) + x[0]; }
static double direction(const double *x) { return weigh(Vector3d(x).normalized()); }
// The vector of zeros is a constant.
static double no_direction(const double *x) {
  VectorXd v = VectorXd::Zero(3);
  v[0] = x[0] > 5 ? x[0] : 0;
  v.normalize();
  return weigh(v) + x[1];
}
static double turned(const double *x) {
  const Vector3d by(x);
  return weigh(AngleAxisd(by.norm(), by.normalized()).toRotationMatrix());
}
static double rotation_vector(const double *x) {
  const AngleAxisd turn{Quaterniond(x)};
  return weigh(Vector3d(turn.angle() * turn.axis()));
}
static double determinant(const double *x) { return Matrix3d(x).partialPivLu().determinant(); }
static double pivots(const double *x) { return Matrix3d(x).ldlt().vectorD().prod(); }

static double of_entries(const SparseMatrix<double> &a) {
  return a.coeff(0, 0) + 2 * a.coeff(1, 0);
}
static double viewed(const double *x) { return of_entries(Matrix2d(x).sparseView()); }
static double assembled(const double *x) {
  Matrix2d a = Matrix2d::Zero();
  a(0, 0) = x[0] * x[1];
  return of_entries(a.sparseView());
}
static double pruned(const double *x) {
  SparseMatrix<double> a(2, 2);
  a.insert(0, 0) = x[0], a.insert(1, 0) = x[1];
  a.prune(x[2] > 0.5 ? 1e10 : 0.0);
  return of_entries(a);
}

DERIVE_ALL(givens, complex_givens, jacobi, reflected, roots, length, direction, no_direction,
           turned, rotation_vector, determinant, pivots, viewed, assembled, pruned)

static double between(const double *x) {
  const Quaterniond to = Quaterniond(1, x[0], x[1], x[2]).normalized();
  return weigh(Quaterniond::Identity().slerp(0.3, to).coeffs());
}
DERIVE(between)

static double slope(const double *x) {
  double g[3] = {};
  between_gradient(x, g);
  return 0.3 * g[0] - g[1] + 0.5 * g[2];
}
DERIVE(slope)

// The entry that was dropped has no derivative, and the one that was kept has its own.
static int check_dropped(Function f, const std::vector<double> &x) {
  std::vector<double> g(x.size());
  chosen = f;
  any_gradient(x.data(), g.data());
  return named_failures("a dropped zero", g[0] != 1 || !isnan(g[1]));
}

int main() {
  int failures = CHECK_AT(givens, {-2, 0}) + CHECK_AT(givens, {0, 1}) + CHECK_NAN(givens, {0, 0});
  failures += CHECK_AT(complex_givens, {-1, 2, 0, 0}) + CHECK_NAN(complex_givens, {0, 0, 1, 0});
  failures += CHECK_AT(jacobi, {1, 0, 3}) + CHECK_NAN(jacobi, {1, 0, 1});
  failures += CHECK_AT(reflected, {1, 1, 1}) + CHECK_NAN(reflected, {1, 0, 0});
  failures += CHECK_AT(roots, {1, 0, 2, 0, 0, 1, -1, 1}) + CHECK_AT(length, {0, 0});
  failures += CHECK_AT(direction, {1, 0, 0}) + CHECK_NAN(direction, {0, 0, 0});
  failures += CHECK_AT(no_direction, {0, 0}) + CHECK_NAN(turned, {0, 0, 0});
  failures += CHECK_AT(rotation_vector, {1, 0, 0, 1}) + CHECK_NAN(rotation_vector, {0, 0, 0, 1});
  failures += CHECK_AT(determinant, diagonal(3, 3, {1, 2, 0}));
  failures += CHECK_NAN(determinant, diagonal(3, 3, {0, 2, 1}));
  failures += CHECK_AT(pivots, diagonal(3, 3, {1, 2, 0}));
  failures += CHECK_AT(assembled, {1, 2}) + CHECK_AT(pruned, {1, 0, 1});
  failures += check_dropped(viewed, {1, 0, 0, 1}) + check_dropped(pruned, {1, 0, 0});
  const std::vector<double> zeros(3);
  return failures + CHECK(between, 3, zeros.data()) + CHECK(slope, 3, zeros.data()) != 0;
}

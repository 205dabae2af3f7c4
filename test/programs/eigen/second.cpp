// Second derivatives and vector mode through decompositions of diagonal matrices.
// levels: O0
#include "special.h"
#include <Eigen/Dense>

static Matrix3d moved(const double *x, double last = 3) {
  return Matrix3d(x) + Matrix3d(Vector3d(1, -2, last).asDiagonal());
}

static double axis(const double *x) {
  const SelfAdjointEigenSolver<Matrix3d> solver(moved(x));
  return weigh_pair(solver.eigenvectors(), solver.eigenvectors(), 2);
}
static double last_of_system = 3;
static double singular(const double *x) {
  const Matrix3d system = moved(x, last_of_system);
  return pow(moved(x).jacobiSvd().singularValues()[0], 3) +
         weigh(Vector3d(system.jacobiSvd(ComputeFullU | ComputeFullV).solve(Vector3d(1, 2, 3))));
}
static double by_qr(const double *x) {
  return weigh(Vector3d(moved(x).householderQr().solve(Vector3d(1, 2, 3))));
}

static const double along[9] = {0.3, -1, 0.5, 0.7, 0.2, -0.4, 0.9, 0.6, -0.8};

DERIVE_ALL(axis, singular, by_qr)

static double slope(const double *x) {
  double g[9] = {}, sum = 0;
  any_gradient(x, g);
  for (int i = 0; i < 9; i++)
    sum += g[i] * along[i];
  return sum;
}

DERIVE(slope)

struct Two {
  double lanes[2];
};
extern "C" Two __enzyme_fwddiff_two(void *, ...);

int main() {
  const std::vector<double> x(9), v = drawn(9);
  int failures = CHECK_AT(axis, x) + CHECK_AT(singular, x) + CHECK_AT(by_qr, x);
  for (const Function each : {axis, singular, by_qr}) {
    chosen = each;
    failures += CHECK(slope, 9, x.data());
  }
  // At a repeated value an outer reverse mode cannot tell that the vectors go unused.
  last_of_system = 1;
  failures += CHECK_AT(singular, x);
  std::vector<double> g(9), ahead = x, behind = x;
  for (int i = 0; i < 9; i++)
    ahead[i] += 1e-5 * v[i], behind[i] -= 1e-5 * v[i];
  const double second = slope_tangent(x.data(), v.data());
  const double difference = (slope(ahead.data()) - slope(behind.data())) / 2e-5;
  failures += check_within("a repeated value", check_distance(1, &second, &difference), 1e-7);
  slope_gradient(x.data(), g.data());
  const double transposed = VectorXd::Map(g.data(), 9).dot(VectorXd::Map(v.data(), 9));
  failures += named_failures("reverse over reverse mode", std::abs(transposed - second) > 1e-9);
  chosen = axis;
  const Two got =
      __enzyme_fwddiff_two((void *)axis, enzyme_width, 2, enzyme_dup, x.data(), along, v.data());
  const double want[] = {any_tangent(x.data(), along), any_tangent(x.data(), v.data())};
  return failures + check_within("lanes", check_distance(2, got.lanes, want), 1e-14) != 0;
}

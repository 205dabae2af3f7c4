// Products of dynamic size, large enough for Eigen's blocked kernels.
#include <Eigen/Core>

#include "corpus.h"

using namespace Eigen;
constexpr int n = 9;

static double general(const double *x) {
  const MatrixXd a = MatrixXd::Map(x, n, n), b = MatrixXd::Map(x + n * n, n, n);
  MatrixXd c = x[199] * a * b;
  c.noalias() -= a.transpose() * b;
  return weigh(c * VectorXd::Map(x + 180, n));
}
static double structured(const double *x) {
  const MatrixXd a = MatrixXd::Map(x, n, n);
  const VectorXd v = a.selfadjointView<Lower>() * VectorXd::Map(x + 180, n);
  return weigh(VectorXd(a.triangularView<Upper>() * v));
}

DERIVE(general)
DERIVE(structured)

int main() {
  double x[200];
  check_fill(200, x);
  int failures = 0;
  failures += CHECK(general, 200, x);
  failures += CHECK(structured, 200, x);
  return failures != 0;
}

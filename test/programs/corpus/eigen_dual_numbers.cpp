// A Jacobian by Eigen's own dual numbers, which is differentiated in turn.
#include <Eigen/Core>
#include <unsupported/Eigen/AutoDiff>

#include "corpus.h"

using namespace Eigen;

static double jacobian(const double *x) {
  using Dual = AutoDiffScalar<Vector2d>;
  const Dual u(x[0], 2, 0), v(x[1], 2, 1);
  const Dual y = x[2] * sin(u * v) + exp(u * x[3]) / (2 + v * v);
  return weigh(y.derivatives()) * x[4] + y.value() * x[5];
}

DERIVE(jacobian)

int main() {
  double x[6];
  check_fill(6, x);
  return CHECK(jacobian, 6, x) != 0;
}

// flags: -I/usr/include/eigen3
// levels: O0
// The Hessian at 0 of the square of Eigen's norm, which takes its root in a vector behind calls.
#include "kinks.h"
#include <Eigen/Core>

int count = 2;

static double loss(const double *x) {
  const Eigen::Map<const Eigen::VectorXd> point(x, count + 1);
  const double norm = point.head(count).norm(), scale = point.cwiseAbs().maxCoeff();
  return 0.5 * norm * norm + scale * scale;
}
NEST(loss)

int main() {
  const double x[INPUTS] = {0, 0, 2}, want[] = {1, 0, 0, 0, 1, 0, 0, 0, 2};
  return check_hessian(&loss_all, x, want, 0) != 0;
}

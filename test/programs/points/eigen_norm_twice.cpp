// flags: -I/usr/include/eigen3
// levels: O0 O2
// The Hessian at 0 of the square of Eigen's norm, which takes its root in a vector behind calls.
#include "kinks.h"
#include <Eigen/Core>

int count = 2;

static double square(const double *x) {
  const double norm = Eigen::Map<const Eigen::VectorXd>(x, count).norm();
  return 0.5 * norm * norm + x[2] * x[2];
}
NEST(square)

static double largest(const double *x) {
  const double scale = Eigen::Map<const Eigen::VectorXd>(x, count + 1).cwiseAbs().maxCoeff();
  return square(x) + scale * scale;
}
NEST(largest)

// Unoptimised, the magnitudes that are 0 pass through an array before the maximum drops them.
#ifdef __OPTIMIZE__
enum { LOSES_TRACK = 0 };
#else
enum { LOSES_TRACK = 1 };
#endif

int main() {
  const double x[INPUTS] = {0, 0, 2};
  const double of_square[] = {1, 0, 0, 0, 1, 0, 0, 0, 2}, of_both[] = {1, 0, 0, 0, 1, 0, 0, 0, 4};
  return check_hessian(&square_all, x, of_square, 0) +
             check_hessian(&largest_all, x, of_both, LOSES_TRACK) !=
         0;
}

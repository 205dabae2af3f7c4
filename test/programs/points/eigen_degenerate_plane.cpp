// flags: -I/usr/include/eigen3
// levels: O0 O2
// A point's distance from a plane through it is 0. Where all three points coincide the normal has
// no derivative, and is multiplied by zero in two functions, whose terms must not cancel.
#include "check.h"
#include <Eigen/Dense>

template <class Real> static double distance(const double *x) {
  const auto point = [x](int k) { return Eigen::Vector3d(x + 3 * k).cast<Real>().eval(); };
  return Eigen::Hyperplane<Real, 3>::Through(point(0), point(1), point(2)).signedDistance(point(2));
}

template <class Real> static int count_wrong() {
  const double x[9] = {};
  double gradient[9] = {};
  __enzyme_autodiff((void *)distance<Real>, enzyme_dup, x, gradient);
  int wrong = 0;
  for (const double slope : gradient)
    wrong += !std::isnan(slope) && slope != 0;
  return wrong;
}

int main() { return count_wrong<double>() + count_wrong<float>(); }

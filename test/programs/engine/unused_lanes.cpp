// The optimiser leaves lanes of a vector undefined where nothing reads them. They add nothing to an adjoint.
// levels: O2 O3
#include "derive.h"

#include <Eigen/Core>

static double spaced(const double *x) {
  const Eigen::Vector4d points = Eigen::Vector4d::LinSpaced(4, x[0], x[1]);
  double sum = 0;
  for (int i = 0; i < 4; i++)
    sum += (i + 1) * sin(points[i]);
  return sum;
}

DERIVE(spaced)

int main() {
  const double x[2] = {0.9, 0.6};
  return CHECK(spaced, 2, x) != 0;
}

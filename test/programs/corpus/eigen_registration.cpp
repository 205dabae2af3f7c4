// The similarity that best maps one cloud of points to another.
#include <Eigen/Geometry>

#include "corpus.h"

using namespace Eigen;

static double similarity(const double *x) {
  const Matrix<double, 3, 4> from(x), to = 1.5 * from + 0.3 * Matrix<double, 3, 4>(x + 12);
  return weigh(umeyama(from, to));
}

DERIVE(similarity)

int main() {
  double x[24];
  check_fill(24, x);
  return CHECK(similarity, 24, x) != 0;
}

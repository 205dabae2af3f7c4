// Least squares by Householder QR, without and with pivoting.
#include <Eigen/QR>

#include "corpus.h"

using namespace Eigen;
using Tall = Matrix<double, 6, 3>;
using Column = Vector<double, 6>;

static double unpivoted(const double *x) {
  return weigh(Vector3d(Tall(x).householderQr().solve(Column(x + 18))));
}
static double by_columns(const double *x) {
  return weigh(Vector3d(Tall(x).colPivHouseholderQr().solve(Column(x + 18))));
}
static double fully_pivoted(const double *x) {
  return weigh(Vector3d(Tall(x).fullPivHouseholderQr().solve(Column(x + 18))));
}

DERIVE(unpivoted)
DERIVE(by_columns)
DERIVE(fully_pivoted)

int main() {
  double x[24];
  check_fill(24, x);
  int failures = 0;
  failures += CHECK(unpivoted, 24, x);
  failures += CHECK(by_columns, 24, x);
  failures += CHECK(fully_pivoted, 24, x);
  const double diagonal[24] = {1, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0,
                               0, 0, 2, 0, 0, 0, 0, 0, 1, 1, 0, 0};
  failures += CHECK(unpivoted, 24, diagonal) + CHECK(by_columns, 24, diagonal) +
              CHECK(fully_pivoted, 24, diagonal);
  return failures != 0;
}

// A real power of a matrix, by its complex Schur form.
#include <unsupported/Eigen/MatrixFunctions>

#include "special_matrices.h"

using namespace Eigen;

static bool is_whole = false;

static double power(const double *x) {
  const Matrix2d a = Matrix2d(x) + 3 * Matrix2d::Identity();
  return weigh(Matrix2d(a.pow(is_whole ? 3 : x[4])));
}

DERIVE(power)

int main() {
  double x[5];
  check_fill(5, x);
  int failures = CHECK(power, 5, x);
  for (const Structure structure : structures)
    for (const double exponent : {0.3, 0.0, 2.0, -1.5}) {
      fillWith(structure, 2, x), x[4] = exponent;
      failures += CHECK(power, 5, x);
    }
  // A whole power needs no logarithm, unless the exponent moves.
  const double indefinite[5] = {-4, 0, 0, -1};
  is_whole = true;
  return failures + CHECK(power, 5, indefinite) != 0;
}

// Functions of a matrix are smooth where its eigenvalues repeat, although its Schur form is not.
// The corpus has the real root and the powers.
// levels: O0
#include "special.h"
#include <unsupported/Eigen/MatrixFunctions>

static double logarithm(const double *x) { return weigh(Matrix3d(Matrix3d(x).log())); }
static double waves(const double *x) {
  const Matrix3d a(x);
  return weigh(Matrix3d(a.sin())) + 2 * weigh(Matrix3d(a.cos())) + 3 * weigh(Matrix3d(a.sinh())) +
         4 * weigh(Matrix3d(a.cosh()));
}
// The result overwrites the operand.
static double root(const double *x) {
  Matrix3cd a = load<Matrix3cd>(x, 3, 3);
  a = a.sqrt();
  return weigh(a);
}

DERIVE_ALL(logarithm, waves, root)

int main() {
  std::vector<double> ordinary = drawn(9);
  for (int i = 0; i < 9; i += 4)
    ordinary[i] += 3;
  int failures = CHECK_AT(waves, diagonal(3, 3, {}));
  for (const auto &a : {diagonal(3, 3, {1, 1, 1}),
                        diagonal(3, 3, {2, 5, 2}),
                        ordinary,
                        {2, 0, 0, 1, 2, 0, 0, 1, 2},
                        {1, 1, 0, -1, 1, 0, 0, 0, 1}})
    failures += CHECK_AT(logarithm, a) + CHECK_AT(waves, a);
  failures += CHECK_AT(root, diagonal(3, 3, {1, 1, 1}, 2)) + CHECK_AT(root, drawn(18));
  failures += CHECK_NAN(root, diagonal(3, 3, {0, 0, 1}, 2));
  return failures != 0;
}

// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// Linear systems in Armadillo, which inspects each matrix to choose a routine.
#include <armadillo>

#include "special_matrices.h"

using namespace arma;

static double general(const double *x) {
  const mat a = mat(x, 6, 6) + 3 * eye(6, 6);
  return weigh(solve(a, vec(x + 36, 6))) + weigh(inv(a)) + log_det(a).real();
}
static double definite(const double *x) {
  const mat root(x, 6, 6), a = root * root.t() + eye(6, 6);
  return weigh(inv_sympd(a)) + weigh(solve(trimatl(chol(a, "lower")), vec(x + 36, 6)));
}

DERIVE(general)
DERIVE(definite)

int main() {
  double x[42];
  check_fill(42, x);
  int failures = 0;
  failures += CHECK(general, 42, x);
  failures += CHECK(definite, 42, x);
  for (const Structure structure : structures) {
    fillWith(structure, 6, x);
    failures += CHECK(general, 42, x) + CHECK(definite, 42, x);
  }
  return failures != 0;
}

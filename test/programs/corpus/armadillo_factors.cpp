// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// QR and the matrix exponential in Armadillo.
#include <armadillo>

#include "special_matrices.h"

using namespace arma;

static double orthogonal(const double *x) {
  mat q, r;
  qr_econ(q, r, mat(x, 6, 5));
  return weigh(q) + weigh(r);
}
static double exponential(const double *x) { return weigh(expmat(mat(x, 5, 5))); }

DERIVE(orthogonal)
DERIVE(exponential)

int main() {
  double x[30];
  check_fill(30, x);
  int failures = 0;
  failures += CHECK(orthogonal, 30, x);
  failures += CHECK(exponential, 30, x);
  memset(x, 0, sizeof x);
  failures += CHECK(exponential, 25, x);
  for (const Structure structure : structures) {
    fillWith(structure, 5, x);
    failures += CHECK(exponential, 25, x);
  }
  return failures != 0;
}

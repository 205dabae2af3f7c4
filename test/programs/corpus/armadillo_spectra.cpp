// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// Eigenvalues and singular values in Armadillo.
#include <armadillo>

#include "special_matrices.h"

using namespace arma;

static double symmetric_spectrum(const double *x) {
  vec values;
  mat vectors;
  eig_sym(values, vectors, mat(x, 5, 5) + mat(x, 5, 5).t());
  return weigh(values) + weigh(square(vectors));
}
static double general(const double *x) { return accu(abs(eig_gen(mat(x, 5, 5)))); }
static double singular(const double *x) {
  return weigh(svd(mat(x, 6, 5))) + weigh(pinv(mat(x, 6, 3)));
}

DERIVE(symmetric_spectrum)
DERIVE(general)
DERIVE(singular)

int main() {
  double x[36];
  check_fill(30, x);
  int failures = 0;
  failures += CHECK(symmetric_spectrum, 30, x);
  failures += CHECK(general, 30, x);
  failures += CHECK(singular, 30, x);
  for (const Structure structure : {diagonal, upper, tridiagonal}) {
    fillWith(structure, 5, x);
    failures += CHECK(symmetric_spectrum, 25, x) + CHECK(general, 25, x);
  }
  fillWith(diagonal, 6, x);
  failures += CHECK(singular, 30, x);
  return failures != 0;
}

// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// levels: O0
// Inverses, solves and determinants in Armadillo, at each structure for which it has a shortcut.
#include <armadillo>

#include "../corpus/special_matrices.h"

using namespace arma;

static double inverses(const double *x) {
  const mat a(x, 5, 5);
  return weigh(inv(a)) + weigh(powmat(a, 3)) + det(a) + log_det(a).real();
}
// These read one triangle, and warn of a matrix that is not symmetric.
static double definite(const double *x) {
  const mat a = mat(x, 5, 5) + mat(x, 5, 5).t();
  return weigh(inv_sympd(a)) + log_det_sympd(a);
}
static double complexes(const double *x) {
  const cx_mat a(mat(x, 5, 5), mat(x + 25, 5, 5));
  return weigh(inv(a)) + weigh(det(a));
}
static double singular(const double *x) { return det(mat(x, 5, 5)) + accu(mat(x, 5, 5)); }

// From order 32 on it looks for a band. The inputs move entries inside and outside of that.
static double banded(const double *x) {
  mat a(32, 32, fill::zeros);
  for (uword i = 0; i < 32; i++)
    for (uword j = 0; j < 32; j++)
      a(i, j) = (i == j ? 4 : i == j + 1 || j == i + 1 ? -1 : 0) + 0.1 * x[(2 * i + j) % 7];
  return weigh(solve(a, linspace(1, 2, 32))) + weigh(chol(mat(a + a.t())));
}

static double inverse(const double *x) { return weigh(inv(mat(x, 5, 5))); }
// Its direction is diagonal, so only an outer derivative needs the general path.
static double slope(const double *x) {
  const double direction[25] = {1};
  return __enzyme_fwddiff((void *)inverse, enzyme_dup, x, direction);
}

// A fill with 0 and a norm of 0 have shortcuts too.
static double vectors(const double *x) {
  vec filled(4);
  filled.fill(x[0]);
  const vec v(x, 4);
  return weigh(filled) + pow(norm(v), 2) + pow(norm(v - 2 * filled), 2);
}

DERIVE(inverses)
DERIVE(definite)
DERIVE(complexes)
DERIVE(singular)
DERIVE(banded)
DERIVE(slope)
DERIVE(vectors)

int main() {
  int failures = 0;
  double x[50] = {};
  failures += CHECK(singular, 25, x) + CHECK(banded, 7, x) + CHECK(vectors, 4, x);
  for (const Structure structure : structures) {
    fillWith(structure, 5, x);
    failures += CHECK(inverses, 25, x) + CHECK(definite, 25, x) + CHECK(complexes, 50, x);
    failures += CHECK(slope, 25, x);
    // Now the first column is 0.
    memset(x, 0, 5 * sizeof *x);
    if (structure <= lower)
      failures += CHECK(singular, 25, x);
  }
  return failures != 0;
}

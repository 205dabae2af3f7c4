// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// levels: O2
// Functions of a matrix in Armadillo, where it would work on the diagonal or on eigenvalues.
#include <armadillo>

#include "../corpus/special_matrices.h"

using namespace arma;

static uword columns;
static double pseudoInverse(const double *x) { return weigh(pinv(mat(x, 4, columns))); }
static double spectral(const double *x) {
  const mat a = mat(x, 4, 4) + mat(x, 4, 4).t();
  return weigh(sqrtmat_sympd(a)) + weigh(logmat_sympd(a)) + weigh(expmat_sym(a));
}
static double root(const double *x) { return weigh(sqrtmat(mat(x, 4, 4))); }

DERIVE(pseudoInverse)
DERIVE(spectral)
DERIVE(root)

// Beside a symmetric matrix `sqrtmat` needs a Schur form, which has no rule. So only the point
// itself is checked.
static int checkRoot(double *x) {
  double want[16], got[16] = {}, along[16], v[16] = {};
  check_differences(root, 16, x, 1e-4, want);
  root_gradient(x, got);
  for (int i = 0; i < 16; i++)
    v[i] = 1, along[i] = root_tangent(x, v), v[i] = 0;
  return check_within("root in reverse", check_distance(16, got, want), 1e-7) +
         check_within("root forward", check_distance(16, along, want), 1e-7);
}

int main() {
  double x[16] = {};
  int failures = 0;
  for (const Structure structure : {identity, diagonal, symmetric}) {
    fillWith(structure, 4, x);
    columns = 4;
    failures += CHECK(pseudoInverse, 16, x) + checkRoot(x);
    columns = 3;
    // Without a shortcut, repeated values leave these no derivative.
    if (structure != symmetric)
      failures += CHECK(spectral, 16, x) + CHECK(pseudoInverse, 16, x);
  }
  // At a singular matrix the root has no derivative.
  double gradient[16] = {};
  fillWith(identity, 4, x);
  x[0] = 0;
  root_gradient(x, gradient);
  return failures != 0 || !isnan(gradient[0]);
}

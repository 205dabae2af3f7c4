// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// levels: O3
// Armadillo's sparse matrices, which drop an entry when its value is 0.
#include <armadillo>

#include "../corpus/corpus.h"

using namespace arma;

static uword stored;
static bool wasSymmetric;

static double assigned(const double *x) {
  sp_mat a(3, 3);
  a(0, 0) = 2, a(1, 1) = 3, a(2, 2) = 1;
  a(0, 1) = x[0];
  a(2, 0) += x[1];
  a(1, 1) *= x[2];
  a(2, 2) -= 1 + x[3];
  stored = a.n_nonzero;
  wasSymmetric = a.is_symmetric();
  return weigh(a * vec{1, 2, 3}) + weigh(a * mat(eye(3, 3) + mat(x, 3, 3)));
}
static double built(const double *x) {
  const sp_mat dense(mat(x, 3, 3)), one = speye(3, 3);
  const sp_mat listed(umat{{0, 2, 1}, {1, 1, 2}}, vec(x, 3), 3, 3);
  sp_mat sum = (dense + one) * (listed - one) + x[4] * one;
  sum.diag() += x[5];
  return weigh(mat(sum)) + weigh(mat(dense.t() % one));
}
static double complexes(const double *x) {
  sp_cx_mat a(2, 2);
  a(0, 1) = cx_double(x[0], x[1]);
  a(1, 0) = cx_double(1, 2);
  a *= cx_double(1 + x[2], x[3]);
  return weigh(cx_mat(a));
}

DERIVE(assigned)
DERIVE(built)
DERIVE(complexes)

int main() {
  const double x[9] = {};
  const int failures = CHECK(assigned, 9, x) + CHECK(built, 9, x) + CHECK(complexes, 4, x);
  // The zeros that were kept are not counted.
  double gradient[9] = {};
  assigned_gradient(x, gradient);
  return failures != 0 || stored != 1 || !wasSymmetric;
}

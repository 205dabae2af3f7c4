// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// levels: O0
// may refuse: has kept an entry that is 0
// What lists the entries of a sparse matrix must not show a zero that was kept.
#include "check.h"
#include <armadillo>

static arma::uword listed;

static double value(const double *x) {
  const arma::sp_mat a(arma::mat(x, 2, 2));
  const arma::vec squares = arma::square(arma::nonzeros(a));
  listed = squares.n_elem;
  return arma::accu(squares);
}

int main() {
  const double x[] = {1, 0, 3, 4}, v[] = {1, 1, 1, 1};
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v) != 16 || listed != 3;
}

// A small matrix of floats keeps its entries inside itself, beside its sizes and its pointer.
// flags: -larmadillo -lopenblas
#include "derive.h"

#include <armadillo>

static double f(const double *x) {
  const arma::fmat a = arma::conv_to<arma::fmat>::from(arma::mat(x, 2, 5));
  const arma::fvec b = arma::conv_to<arma::fvec>::from(arma::vec(x + 10, 2));
  const arma::fvec product = arma::fmat(arma::flipud(arma::shift(a, 1))).t() * b;
  return arma::dot(product, product);
}

DERIVE(f)

int main() {
  double x[12];
  check_fill(12, x);
  return CHECK_SINGLE(f, 12, x) != 0;
}

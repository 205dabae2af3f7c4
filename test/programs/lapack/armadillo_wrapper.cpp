// flags: -larmadillo
// Armadillo's decompositions through its wrapper library, with no BLAS on the link line.
#include "derive.h"
#include <armadillo>

constexpr int n = 7, size = n * n + n;

static double decompositions(const double *x) {
  const arma::mat a = arma::mat(x, n, n) + 2 * arma::eye(n, n), gram = a.t() * a;
  const arma::vec v(x + n * n, n);
  arma::mat vectors, left, right;
  arma::vec values, singular;
  arma::eig_sym(values, vectors, gram);
  arma::svd(left, singular, right, a.cols(0, 3));
  const arma::mat inverse = arma::inv(a), upper = arma::chol(gram);
  double log_size, sign;
  arma::log_det(log_size, sign, a);
  return arma::dot(v, arma::solve(a, v)) + arma::accu(arma::solve(a.cols(1, 4), v)) +
         inverse(1, 2) + arma::mat(arma::inv_sympd(gram))(3, 2) + upper(1, 5) + log_size +
         std::pow(arma::dot(vectors.col(2), v), 2) * values(2) + arma::vec(arma::eig_sym(gram))(0) +
         singular(1) * left(2, 1) * right(3, 1) + arma::vec(arma::svd(a))(n - 1);
}

DERIVE(decompositions)

int main() {
  double x[size];
  check_fill(size, x);
  return CHECK(decompositions, size, x) != 0;
}

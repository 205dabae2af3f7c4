// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// Armadillo's expressions, small enough for its inline storage and large enough for BLAS.
#include "derive.h"
#include <armadillo>

constexpr int n = 6, size = n * n + n;

static double products(const double *x) {
  const arma::mat a(x, n, n), corner = a.submat(0, 0, 2, 2);
  const arma::vec v(x + n * n, n);
  const arma::mat gram = a.t() * a + arma::eye(n, n);
  return arma::dot(v, gram * arma::tanh(a * v)) + arma::trace(corner * corner.t()) +
         arma::norm(a.col(1) % v) + arma::accu(arma::exp(a * gram / 50));
}

static double factor(const double *x) {
  const arma::mat a(x, n, n);
  const arma::mat upper = arma::chol(a * a.t() + 2 * arma::eye(n, n));
  return arma::sum(arma::log(upper.diag())) + upper(1, 4) * x[size - 1];
}

DERIVE(products)
DERIVE(factor)

int main() {
  double x[size];
  check_fill(size, x);
  return CHECK(products, size, x) + CHECK(factor, size, x) != 0;
}

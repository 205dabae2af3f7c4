// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// levels: O0
// notes: is_diagmat.*test.1 is_diagmat.*test.2
// A test for structure that the program makes itself keeps its answer, and is told of like any other.
#include "check.h"
#include <armadillo>

static double value(const double *x) {
  const arma::mat a(x, 3, 3);
  return a.is_diagmat() ? 2 * x[0] : 3 * x[0];
}

int main() {
  const double x[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  double gradient[9] = {};
  __enzyme_autodiff((void *)value, enzyme_dup, x, gradient);
  return gradient[0] != 2;
}

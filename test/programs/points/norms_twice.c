// flags: -llapacke -lopenblas
// levels: O0
// Second derivatives through the kinks of the norms of BLAS and LAPACK.
#include "kinks.h"
#include <cblas.h>
#include <lapacke.h>

char kind = 'F';

static double squares(const double *x) {
  const double a[4] = {x[0], x[1], 0, 2 * x[0]};
  const double m = LAPACKE_dlansy(LAPACK_COL_MAJOR, kind, 'L', 2, a, 2);
  return cblas_dznrm2(2, a, 1) * cblas_dznrm2(2, a, 1) / x[2] + pow(m, 2);
}

/* The sum is not 0, but one of its entries is. */
static double sums(const double *x) {
  return cblas_dnrm2(1, x, 1) + x[2] * cblas_dasum(2, x + 1, 1);
}

NEST(squares)
NEST(sums)

#define HAS(f, ...) check_hessian(&f##_all, x, (const double[]){__VA_ARGS__}, 0)

int main(void) {
  const double x[INPUTS] = {0, 0, 2};
  int failures =
      HAS(squares, 15, 0, 0, 0, 5, 0, 0, 0, 0) + HAS(sums, NONE, 0, 0, 0, NONE, 0, 0, 0, 2);
  kind = '1';
  failures += HAS(squares, NONE, ANY, 0, ANY, NONE, 0, 0, 0, 0);
  return failures != 0;
}

// Entries of a complex eigenvector, with the phase that LAPACK gives it; forward mode alone.
// flags: -llapacke -lopenblas
#include "check.h"
#include <complex.h>
#include <lapacke.h>

enum { SIZE = 4 };

static double f(const double *x) {
  double complex a[9] = {x[0], x[1] + I * x[2], 0.3 + 0.2 * I, 0, x[3] + 1, 0.1 - I * x[1], 0, 0,
                         3};
  double w[3];
  LAPACKE_zheev(LAPACK_COL_MAJOR, 'V', 'L', 3, a, 3, w);
  return creal(a[1]) + cimag(a[2]);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, NULL, tangent);
}

// flags: -lopenblas
// Calls of BLAS that a program skips where their scalars are 0 or 1.
#include "derive.h"

#include <cblas.h>
#include <complex.h>

void dgemv_(const char *, const int *, const int *, const double *, const double *, const int *,
            const double *, const int *, const double *, double *, const int *);

static const int one = 1, two = 2;

// x[0] is 0 and x[1] is 1.
static double value(const double *x) {
  double y[4] = {x[2], x[3], x[4], x[5]};
  if (x[0] != 0)
    cblas_daxpy(4, x[0], x + 2, 1, y, 1);
  y[0] = sin(y[0] * y[1]);
  if (x[1] != 1)
    cblas_dscal(4, x[1], y, 1);
  y[1] = sin(y[1] * y[2]);
  if (x[0] != 0 || x[1] != 1)
    dgemv_("N", &two, &two, &x[0], x + 2, &two, x + 3, &one, &x[1], y, &one);
  y[2] = sin(y[2] * y[0]);
  const double complex factor = x[1] + I * x[0];
  if (factor != 1)
    cblas_zscal(2, &factor, y, 1);
  return y[0] + y[1] * y[2] + y[3];
}
DERIVE(value)

int main(void) {
  const double x[] = {0, 1, 0.7, 1.3, 0.4, -0.6};
  return CHECK(value, 6, x);
}

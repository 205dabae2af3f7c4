// The usual stable softplus, which is smooth, at weights of zero.
#include "check.h"

enum { SIZE = 4 };

static double f(const double *x) {
  double sum = 0;
  for (int i = 0; i < SIZE; i++)
    sum += fmax(x[i], 0) + log1p(exp(-fabs(x[i])));
  return sum;
}

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0, 0, 0, 0};
  return check(SIZE, x, f, gradient, tangent);
}

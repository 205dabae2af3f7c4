// Implicit steps of drift and diffusion, with one factorisation by UMFPACK for all.
// flags: -lumfpack
#include "check.h"
#include <umfpack.h>

enum { N = 10 };

static double value(const double *x) {
  int starts[N + 1] = {0}, rows[3 * N], count = 0;
  double entries[3 * N], u[N], next[N], sum = 0;
  for (int j = 0; j < N; j++) {
    if (j > 0)
      rows[count] = j - 1, entries[count++] = -x[0];
    rows[count] = j, entries[count++] = 1 + 2 * x[0] + x[1];
    if (j < N - 1)
      rows[count] = j + 1, entries[count++] = -x[0] - x[1];
    starts[j + 1] = count, u[j] = exp(-x[2] * j);
  }
  void *symbolic, *numeric;
  umfpack_di_symbolic(N, N, starts, rows, entries, &symbolic, NULL, NULL);
  umfpack_di_numeric(starts, rows, entries, symbolic, &numeric, NULL, NULL);
  for (int step = 0; step < 5; step++) {
    umfpack_di_solve(UMFPACK_A, starts, rows, entries, next, u, numeric, NULL, NULL);
    for (int j = 0; j < N; j++)
      u[j] = next[j] - 0.1 * next[j] * next[j];
  }
  umfpack_di_free_numeric(&numeric);
  umfpack_di_free_symbolic(&symbolic);
  for (int j = 0; j < N; j++)
    sum += j * u[j];
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main(void) {
  const double x[] = {0.4, 0.7, 0.3};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}

// A cosine transform by an FFTW plan that was made beforehand, and that holds the addresses of its arrays.
// flags: -lfftw3
#include "check.h"
#include <fftw3.h>

enum { SIZE = 4 };

static double *in, *out;
static fftw_plan plan;

static void prepare(void) {
  in = fftw_alloc_real(SIZE), out = fftw_alloc_real(SIZE);
  plan = fftw_plan_r2r_1d(SIZE, in, out, FFTW_REDFT10, FFTW_ESTIMATE);
}

static double f(const double *x) {
  for (int i = 0; i < SIZE; i++)
    in[i] = sin(x[i]);
  fftw_execute(plan);
  return out[0] * out[1] + out[2] * out[3] + x[0];
}

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  prepare();
  return check(SIZE, x, f, gradient, tangent);
}

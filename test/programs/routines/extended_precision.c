// flags: -lopenblas
// The derivatives of dsdot and sdsdot keep what only double precision can hold.
#include "check.h"
#include <cblas.h>

/* 2^24 + 1 is no float. */
static const float weights[] = {0x1p24F, 1, -0x1p24F};

static double sum(const float *x) { return cblas_dsdot(2, x, 1, weights, 1); }

/* It is 2 x[0], if the terms cancel before they are rounded. */
static double shifted(const float *x) {
  const float copies[] = {x[0], x[0], x[0]};
  return cblas_sdsdot(3, x[0], copies, 1, weights, 1);
}

/* Its seed is beyond the range of floats, and its gradient within. */
static double magnified(const float *x) {
  const float small = 0x1p-100F;
  return 0x1p200 * cblas_dsdot(1, x, 1, &small, 1);
}

/* One entry's gradient is a sum. */
static double repeated(const float *x) { return cblas_dsdot(3, x, 0, weights, 1); }

int main(void) {
  const float x[] = {1, 1}, v[] = {1, 1};
  float large = 0, whole = 0;
  __enzyme_autodiff((void *)magnified, x, &large);
  __enzyme_autodiff((void *)repeated, x, &whole);
  return check_within("dsdot's tangent", fabs(__enzyme_fwddiff((void *)sum, x, v) - 16777217), 0) +
         check_within("sdsdot's tangent", fabs(__enzyme_fwddiff((void *)shifted, x, v) - 2), 0) +
         check_within("a large seed", fabs(large - 0x1p100), 0) +
         check_within("a sum of shares", fabsf(whole - 1), 0);
}

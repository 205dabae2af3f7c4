// The tangent of dsdot, whose terms cancel but for what double precision keeps.
// flags: -lopenblas
#include "check.h"
#include <cblas.h>

static double g(const float *a) { /* Exactly a. */
  const float twice[] = {*a, *a}, up[] = {16777216, 1}, down[] = {-16777216};
  return cblas_dsdot(2, twice, 1, up, 1) + cblas_dsdot(1, twice, 1, down, 1);
}

int main(void) {
  const float a = 1, one = 1, two = 2;
  const double got = __enzyme_fwddiff((void *)g, &a, &one);
  return check_within("forward mode", fabs(got - 1), 1e-7);
}

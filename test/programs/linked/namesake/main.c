// flags: -lopenblas
// A function with a routine's name and signature, whose body only the linker sees.
#include "derive.h"

double cblas_dasum(int, const double *, int);
double cblas_dnrm2(int, const double *, int);

static double sizes(const double *x) { return cblas_dasum(4, x, 1) * cblas_dnrm2(4, x, 1); }

DERIVE(sizes)

int main(void) {
  const double x[4] = {0.3, -0.8, 1.1, 0.5};
  return CHECK(sizes, 4, x) != 0;
}

// A function in another file reads active memory through a global pointer.
// link: without LTO
// may refuse: may use the active
#include "check.h"

extern const double *parameters;
double likelihood(void);

static double value(const double *x) {
  const double own[2] = {2 * x[0], 3 * x[1]};
  parameters = own;
  return likelihood() * x[2];
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main(void) {
  const double x[4] = {2, 0.3, -0.4, 0.5};
  return check(4, x, value, gradient, tangent) != 0;
}

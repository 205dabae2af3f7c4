// A function in another file has the name of an LLVM intrinsic, which is no name of libm.
// link: without LTO
// may refuse: 'maximum' has neither a body nor a rule
#include "check.h"

double maximum(double a, double b);

static double value(const double *x) { return maximum(x[0], x[1]); }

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

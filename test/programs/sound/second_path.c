// The parameters are passed with a shadow, and the function also finds them through a global pointer.
// may refuse: also reaches it through a global
#include "check.h"

enum { SIZE = 4 };

const double *current;

static double g(const double *x) { return x[0] * current[1] + current[2] * x[3]; }

static double f(const double *x) { return current = x, g(x); }

static void gradient(const double *x, double *dx) {
  current = x, __enzyme_autodiff((void *)g, enzyme_dup, x, dx);
}

static double tangent(const double *x, const double *v) {
  return current = x, __enzyme_fwddiff((void *)g, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, gradient, tangent);
}

// A recursion that uses less than half of an 8 MB stack; reverse mode alone.
// flags: -O2
// may refuse: stack
#include "check.h"

enum { SIZE = 4 };

long depth = 200000;

static double chain(double a, long n) { return n ? sin(chain(a, n - 1)) + a : a; }

static double f(const double *x) { return chain(x[0], depth) * x[1] + x[2] * x[3]; }

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, gradient, NULL);
}

// A double is scaled by eight through the high word of a union, as fdlibm does; reverse mode alone.
// may refuse: on the bits of an active float
#include "check.h"
#include <stdint.h>

enum { SIZE = 4 };

static double times_eight(double x) {
  union {
    double value;
    struct {
      uint32_t low, high;
    } words;
  } u = {x};
  u.words.high += 3 << 20;
  return u.value;
}

static double f(const double *x) { return times_eight(x[0]) * x[1] + x[2] * x[3]; }

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, gradient, NULL);
}

// A local array that is reached only by way of a converted address must outlast the forward sweep.
#include "derive.h"
#include <stdint.h>

enum { N = 8 };
int count = N;

__attribute__((noinline)) static double squares(const double *x, int depth) {
  double local[N], sum = 0;
  volatile double number = (double)(uintptr_t)local;
  double *found = (double *)(uintptr_t)number;
  for (int i = 0; i < count; i++)
    found[i] = x[i] + depth;
  for (int i = 0; i < count; i++)
    sum += found[i] * found[i];
  return sum;
}

static double twice(const double *x) { return squares(x, 1) * squares(x, 2); }
DERIVE(twice)

int main(void) {
  double x[N];
  check_fill(N, x);
  return CHECK(twice, N, x);
}

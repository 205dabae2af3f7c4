// Doubles are put in network byte order and taken out again.
// may refuse: the bits of an active float
#include "check.h"
#include <endian.h>
#include <stdint.h>

enum { SIZE = 4 };

int count = SIZE;

static double f(const double *x) {
  uint64_t message[SIZE], bits;
  double sum = 0, value;
  for (int i = 0; i < count; i++)
    memcpy(&bits, x + i, 8), message[i] = htobe64(bits);
  for (int i = 0; i < count; i++)
    bits = be64toh(message[i]), memcpy(&value, &bits, 8), sum += value * x[i];
  return sum;
}

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, gradient, tangent);
}

// Addresses are kept in 48-bit fields, beside a tag.
#include "check.h"
#include <stdint.h>

enum { SIZE = 4 };

typedef struct {
  uint64_t tag : 16, address : 48;
} Reference;

int count = SIZE;

static double f(const double *x) {
  Reference r[SIZE];
  double sum = 0;
  for (int i = 0; i < count; i++)
    r[i].tag = i + 1, r[i].address = (uintptr_t)(x + i);
  for (int i = 0; i < count; i++)
    sum += r[i].tag * x[i] * *(const double *)(uintptr_t)r[count - 1 - i].address;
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

// An array of packed records is copied with memcpy.
#include "check.h"

enum { SIZE = 4 };

typedef struct __attribute__((packed)) {
  char kind;
  double value;
  short weight;
} Record;

int count = SIZE;

static double f(const double *x) {
  Record a[SIZE], b[SIZE];
  double sum = 0;
  for (int i = 0; i < count; i++)
    a[i] = (Record){i, sin(x[i]), i};
  memcpy(b, a, count * sizeof *a);
  for (int i = 0; i < count; i++)
    sum += b[i].value * b[count - 1 - i].value * (b[i].kind + b[i].weight);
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

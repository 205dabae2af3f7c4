#include "derive.h"

enum { SIZE = 75 };
double kernels(const double *x, const int *order, double *work, int n);
int order[SIZE], length = SIZE;

static double value(const double *x) {
  double work[SIZE];
  return kernels(x, order, work, length);
}
DERIVE(value)

int main(void) {
  double x[SIZE];
  for (int i = 0; i < SIZE; i++)
    order[i] = i * 13 % SIZE, x[i] = (i % 2 ? -1 : 1) * (0.3 + 0.009 * i);
  return CHECK(value, SIZE, x) != 0;
}

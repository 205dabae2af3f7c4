// A global is declared with one entry and defined with many, as old code declares a blank common block.
#include "check.h"

enum { SIZE = 4 };

extern struct {
  double work[1];
} block;
__asm__(".bss\n.globl block\n.p2align 4\nblock: .zero 4096\n.text");

int count = 400;

static double f(const double *x) {
  double *work = block.work, sum = 0;
  for (int i = 0; i < count; i++)
    work[i] = sin(x[i % SIZE] + i);
  for (int i = 0; i < count; i++)
    sum += work[i] * work[count - 1 - i];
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

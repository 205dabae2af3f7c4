// A derivative that needs no tape sets up no context for one.
// RUN: %clang -O2 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=alloca

#include <math.h>

double __enzyme_fwddiff(void *, ...);

static double sum_of_exponentials(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += exp(x[i]);
  return sum;
}

// CHECK: call double @exp
double tangent(const double *x, const double *dx, int n) {
  return __enzyme_fwddiff((void *)sum_of_exponentials, x, dx, n);
}

// The plans for a loop in a loop and for a branch that calls, as clang prints them.
// RUN: %clang -O2 -gline-tables-only -fno-discard-value-names -mllvm -ligase-print=tape -c %s -o %t.o 2>&1 | FileCheck %s

void __enzyme_autodiff(void *, ...);

// CHECK-LABEL: The request for 'recur' in reverse mode:
// CHECK: store {{.*}} = load double, {{.*}}plans.c:[[#@LINE+8]]:29
// CHECK-NEXT: 8 bytes, because {{.*}} may overwrite it
// CHECK-NEXT: copied once for all iterations of the loop
static void recur(const double *a, double *h, long n) {
  double y[64];
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++)
      sum += a[i * n + j] * h[j];
    y[i] = sum;
  }
  for (long i = 0; i < n; i++)
    h[i] = y[i];
}

void of_recur(double *a, double *da, double *h, double *dh, long n) {
  __enzyme_autodiff((void *)recur, a, da, h, dh, n);
}

__attribute__((noinline)) static double power(double x, int n) {
  return n == 0 ? 1 : __builtin_sin(x * power(x, n - 1));
}

// CHECK-LABEL: The request for 'search' in reverse mode:
// CHECK: For each iteration of the loop {{.*}} at line [[#@LINE+4]]
// CHECK: For each run of the branch
// CHECK: embed {{.*}} @ligase.allocate
static double search(double x) {
  while (x < 100)
    x += x > 3 ? 2 + power(x, (int)x) : 1;
  return x;
}

void of_search(double x) { __enzyme_autodiff((void *)search, x); }

// -Rpass=ligase tells at each line what is taped, how much, and why.
// RUN: %clang -O2 -Rpass=ligase -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %clang -O2 -Werror -c %s -o %t.o 2>&1 | count 0
// RUN: %clang -O2 -fsave-optimization-record -foptimization-record-passes=ligase -c %s -o %t.o
// RUN: FileCheck %s --check-prefix=RECORD < %t.opt.yaml
// RECORD: Name: Taped
// RECORD: Bytes: '8'

double __enzyme_autodiff(void *, ...);

static void square_all(double *x) {
  for (int i = 0; i < 1000; i++)
    // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} remark: a value is taped, 8 bytes for each iteration of the loop at line [[#@LINE-1]], which has 1000, because the store at {{.*}}remarks.c:[[#@LINE+1]]:{{.*}} may overwrite it
    x[i] *= x[i];
}

static double logistic_map(double x, int steps) {
  for (int i = 0; i < steps; i++)
    // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} remark: a value is taped, 8 bytes for each iteration of the loop at line [[#@LINE-1]], because it depends on the path or on earlier iterations
    x = 3 * x * (1 - x);
  return x;
}

// What can be read again costs nothing.
static double sum_of_squares(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * x[i];
  return sum;
}

double gradients(double *x, double *dx, int n) {
  __enzyme_autodiff((void *)square_all, x, dx);
  __enzyme_autodiff((void *)sum_of_squares, x, dx, n);
  return __enzyme_autodiff((void *)logistic_map, *x, n);
}

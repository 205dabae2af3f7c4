// An active value that is stored in constant memory and read back earns a warning.
// RUN: %clang -O0 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:

extern int enzyme_const;
void __enzyme_autodiff(void *, ...);

static double logs(double x, double *record) { return (*record = x * x) + x; }

static double reads_back(double x, double *work, int i) {
  // CHECK: warning: the derivative of 'reads_back' may be incomplete
  // CHECK-NEXT: constant_store.c:[[#@LINE+1]]:{{.*}} note: an active value is stored in memory that is marked constant
  work[0] = x * x;
  return work[i];
}

void requests(double *work, int i) {
  __enzyme_autodiff((void *)logs, 1.0, enzyme_const, work);
  __enzyme_autodiff((void *)reads_back, 1.0, enzyme_const, work, i);
}

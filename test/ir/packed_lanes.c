// The lanes of scalar code are vectors, and a rule has one copy however many lanes there are.
// RUN: %clang -O2 -mavx2 -mfma -fno-slp-vectorize -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s < %t.ll

extern int enzyme_width, enzyme_dupv, enzyme_const;
void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
void cblas_dger(int layout, int m, int n, double alpha, const double *x, int incx, const double *y,
                int incy, double *a, int lda);

static void orbit(double *x, int n) {
  double u = x[0], v = x[1];
  for (int t = 0; t < n; t++) {
    const double next = u * v + 0.1 * u;
    v = v * v - u * next, u = next;
  }
  x[0] = u, x[1] = v;
}

static void shift(double *x, const double *y, int n) {
  cblas_dger(102, n, n, 2, x, 1, y, 1, x + n, n);
}

void derivatives(double *x, double *lanes, const double *y, long bytes, int n) {
  // CHECK-LABEL: define {{.*}} @orbit.derivative
  // CHECK: fmul nsz contract <8 x double>
  __enzyme_fwddiff((void *)orbit, enzyme_width, 8, enzyme_dupv, bytes, x, lanes, n);
  // CHECK-LABEL: define {{.*}} @orbit.derivative
  // CHECK: fmul nsz contract <8 x double>
  __enzyme_autodiff((void *)orbit, enzyme_width, 8, enzyme_dupv, bytes, x, lanes, n);
  // CHECK-LABEL: define {{.*}} @shift.derivative
  // CHECK: call {{.*}}rt10addProductId
  // CHECK-NOT: call {{.*}}rt10addProductId
  // CHECK: {{^}$}}
  __enzyme_fwddiff((void *)shift, enzyme_width, 64, enzyme_dupv, bytes, x, lanes, enzyme_const, y,
                   n);
}

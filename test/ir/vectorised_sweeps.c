// The adjoint of a stencil and of a sum in memory vectorise, though all pointers may alias.
// RUN: %clang -O2 -mavx2 -mfma -S -emit-llvm %s -o - | FileCheck %s

void __enzyme_autodiff(void *, ...);

// The primal cannot vectorise the sums, so any vector product is the reverse sweep's.
static void product(int n, const double *a, const double *h, double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += a[i * n + j] * h[j];
}

// Only the reverse sweep has the flags of derivative arithmetic.
static void differences(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = 3 * x[i] - 5 * x[i + 1];
}

void gradients(int n, double *a, double *da, double *h, double *dh, double *y, double *dy) {
  // CHECK-LABEL: define {{.*}} @product.derivative
  // CHECK: fmul nsz contract <4 x double>
  __enzyme_autodiff((void *)product, n, a, da, h, dh, y, dy);
  // CHECK-LABEL: define {{.*}} @differences.derivative
  // CHECK: fmul nsz contract <4 x double>
  __enzyme_autodiff((void *)differences, n, h, dh, y, dy);
}

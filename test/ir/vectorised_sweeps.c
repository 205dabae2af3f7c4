// The adjoint of a stencil and of a sum in memory vectorise, though all pointers may alias.
// RUN: %clang -O2 -mavx2 -mfma -S -emit-llvm %s -o - | FileCheck %s

void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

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

// The same holds in a second derivative, and for operands behind a structure.
struct table {
  int n;
  double *in, *out;
};
static void squares(const struct table *t) {
  for (int i = 0; i < t->n; i++)
    t->out[i] = t->in[i] * t->in[i + 1];
}
static void gradient(struct table *t, struct table *shadow) {
  __enzyme_autodiff((void *)squares, t, shadow);
}

void product_with_hessian(struct table *t[4]) {
  // Only the sums of the inner reverse sweep may be reordered.
  // CHECK-LABEL: define {{.*}} @gradient.derivative
  // CHECK: fadd reassoc nsz contract <4 x double>
  __enzyme_fwddiff((void *)gradient, t[0], t[1], t[2], t[3]);
}

// The adjoint of a stencil in a region has no atomic sum and vectorises, in a second derivative too.
// RUN: %clang -O2 -fopenmp -mavx2 -mfma -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --implicit-check-not='atomicrmw fadd' < %t.ll
// RUN: %clang -O2 -fopenmp -mavx2 -mfma -S -emit-llvm -DSECOND %s -o %t.ll
// RUN: FileCheck %s --implicit-check-not='atomicrmw fadd' < %t.ll
// CHECK: fadd reassoc nsz contract <4 x double>

void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

static void advect(int n, const double *u, double *v) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    v[i] = u[i] * (u[i + 1] - u[i - 1]);
}

static void gradient(int n, double *u, double *du, double *v, double *dv) {
  __enzyme_autodiff((void *)advect, n, u, du, v, dv);
}

void derivative(int n, double **p) {
#ifdef SECOND
  __enzyme_fwddiff((void *)gradient, n, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
#else
  gradient(n, p[0], p[1], p[2], p[3]);
#endif
}

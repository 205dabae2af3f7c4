// A routine's name without a suffix is the routine only if a shared BLAS defines it.
// DEFINE: %{build} = %clang -O2 -Wl,-rpath,%t %s
// RUN: rm -rf %t && mkdir %t
// RUN: %clang -DLIBRARY -shared -fPIC %s -o %t/libbare.so -lopenblas
// RUN: %clang -DOWN -c -fPIC %s -o %t/own.o && %clang -shared %t/own.o -o %t/libown.so
// RUN: %clang -DLIBRARY -c %s -o %t/static.o
// RUN: %{build} %t/libbare.so -o %t/a && %t/a | FileCheck %s
// RUN: %{build} %t/libbare.so -fno-pie -no-pie -o %t/a && %t/a | FileCheck %s
// RUN: env LIGASE_BARE_SYMBOLS=1 %{build} %t/static.o -lopenblas -o %t/a && %t/a | FileCheck %s
// RUN: %{build} %t/own.o -o %t/a && not --crash %t/a 2>&1 | FileCheck %s --check-prefix=OWN
// RUN: %{build} %t/own.o -Wl,--no-as-needed %t/libbare.so -o %t/a
// RUN: not --crash %t/a 2>&1 | FileCheck %s --check-prefix=OWN
// RUN: %{build} -Wl,--no-as-needed %t/libown.so %t/libbare.so -o %t/a
// RUN: not --crash %t/a 2>&1 | FileCheck %s --check-prefix=OWN

// CHECK: slope 6, curvature 2
// OWN: ligase: cannot differentiate 'ddot', which has no body here and is not the routine of a shared BLAS

double ddot(const int *n, const double *x, const int *incx, const double *y, const int *incy);

#if defined(LIBRARY)
#define FORWARD(name)                                                                              \
  __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ": jmp " #name "_@PLT");
FORWARD(ddot)
FORWARD(daxpy)
FORWARD(dgemm)
FORWARD(dgemv)
FORWARD(dger)
FORWARD(dcopy)
FORWARD(lsame)
#elif defined(OWN)
double ddot(const int *n, const double *x, const int *incx, const double *y, const int *incy) {
  return x[*n * *incx - 1] + y[*n * *incy - 1];
}
#else
#include <stdio.h>

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

// It is long enough for the rule to call the library.
static double square(double x) {
  const int n = 100, one = 1;
  const double v[100] = {x};
  return ddot(&n, v, &one, v, &one);
}

static double slope(double x) { return __enzyme_autodiff((void *)square, x); }

int main(void) {
  printf("slope %g", slope(3));
  printf(", curvature %g\n", __enzyme_fwddiff((void *)slope, 3.0, 1.0));
  return 0;
}
#endif

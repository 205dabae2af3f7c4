// Conventions that OpenBLAS does not have, against a library made here: complex values through
// a first argument, a float returned as a double, and MKL's matrix copies. The library's integers
// are wide, which its names do not tell.
// REQUIRES: ilp64
// RUN: clang -O1 -DLIBRARY -c %s -o %t.library.o
// RUN: %clang -O2 -I%root/test/programs %s %t.library.o %ilp64 -lm -o %t
// RUN: %t
// Under LTO the request is answered even if the linker has no plugin.
// RUN: %clang -O0 -flto -fuse-ld=lld -I%root/test/programs %s %t.library.o %ilp64 -lm -o %t
// RUN: %t

#include <complex.h>
#include <stddef.h>

void zdotc_(double complex *, const long *, const void *, const long *, const void *, const long *);
double sdot_(const long *, const float *, const long *, const float *, const long *);
void dscal_(const long *, const double *, double *, const long *);
void MKL_Zomatcopy(char, char, size_t, size_t, double complex, const void *, size_t, void *,
                   size_t);

#ifdef LIBRARY

#define FORWARD(name) __asm__(".globl " #name "\n" #name ": jmp " #name "64_@PLT")
FORWARD(dcopy_);
FORWARD(dscal_);
FORWARD(daxpy_);
FORWARD(saxpy_);
FORWARD(zaxpy_);
FORWARD(sgemm_);
FORWARD(sgemv_);
FORWARD(sger_);
FORWARD(zgemm_);
FORWARD(zgemv_);
FORWARD(zgeru_);

void cblas_zdotc_sub64_(long, const void *, long, const void *, long, void *);
float cblas_sdot64_(long, const float *, long, const float *, long);
void zomatcopy_64_(char *, char *, size_t *, size_t *, void *, const void *, size_t *, void *,
                   size_t *);

void zdotc_(double complex *result, const long *n, const void *x, const long *incx, const void *y,
            const long *incy) {
  cblas_zdotc_sub64_(*n, x, *incx, y, *incy, result);
}

double sdot_(const long *n, const float *x, const long *incx, const float *y, const long *incy) {
  return cblas_sdot64_(*n, x, *incx, y, *incy);
}

void MKL_Zomatcopy(char order, char trans, size_t rows, size_t cols, double complex alpha,
                   const void *a, size_t lda, void *b, size_t ldb) {
  zomatcopy_64_(&order, &trans, &rows, &cols, &alpha, a, &lda, b, &ldb);
}

#else

#include "derive.h"

static const long one = 1, four = 4;

static double complex_calls(const double *x) {
  double complex b[4], dot;
  MKL_Zomatcopy('R', 'C', 2, 2, x[8] + I * x[9], x, 2, b, 2);
  zdotc_(&dot, &four, b, &one, x, &one);
  return creal(dot) + 2 * cimag(dot);
}

static double single_call(const double *x) {
  const float v[5] = {x[0], x[1], x[2], x[3], x[4]};
  return sdot_(&four, v, &one, v + 1, &one);
}

/* The count is negative, though its low half is 2. */
static double wide_count(const double *x) {
  static const long count = 2 - (1L << 32);
  double v[2] = {x[0], x[1]};
  dscal_(&count, x + 2, v, &one);
  return v[0] * v[1];
}

DERIVE(complex_calls)
DERIVE(single_call)
DERIVE(wide_count)

int main(void) {
  double x[10];
  check_fill(10, x);
  return CHECK(complex_calls, 10, x) + CHECK_SINGLE(single_call, 10, x) + CHECK(wide_count, 10, x);
}

#endif

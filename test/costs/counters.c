// Counts what a gradient costs, without a clock. It stands between a workload and its libraries,
// through the linker's --wrap.
#include <cblas.h>
#include <stdlib.h>

#include "counters.h"

struct costs counted;

#define WRAP(name, parameters, arguments, operations)                                              \
  __typeof__(name) __real_##name;                                                                  \
  void __wrap_##name parameters {                                                                  \
    counted.calls++, counted.flops += 1.0 * operations;                                            \
    __real_##name arguments;                                                                       \
  }

WRAP(cblas_daxpy, (int n, double alpha, const double *x, int incx, double *y, int incy),
     (n, alpha, x, incx, y, incy), 2 * n)
WRAP(cblas_zaxpy, (int n, const void *alpha, const void *x, int incx, void *y, int incy),
     (n, alpha, x, incx, y, incy), 8 * n)
WRAP(cblas_dgemv,
     (int order, int trans, int m, int n, double alpha, const double *a, int lda, const double *x,
      int incx, double beta, double *y, int incy),
     (order, trans, m, n, alpha, a, lda, x, incx, beta, y, incy), 2 * m * n)
WRAP(cblas_dger,
     (int order, int m, int n, double alpha, const double *x, int incx, const double *y, int incy,
      double *a, int lda),
     (order, m, n, alpha, x, incx, y, incy, a, lda), 2 * m * n)
WRAP(cblas_dgemm,
     (int order, int ta, int tb, int m, int n, int k, double alpha, const double *a, int lda,
      const double *b, int ldb, double beta, double *c, int ldc),
     (order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), 2 * m * n * k)
WRAP(cblas_dtrsv,
     (int order, int uplo, int trans, int diag, int n, const double *a, int lda, double *x,
      int step),
     (order, uplo, trans, diag, n, a, lda, x, step), n *n)
WRAP(cblas_dtrsm,
     (int order, int side, int uplo, int trans, int diag, int m, int n, double alpha,
      const double *a, int lda, double *b, int ldb),
     (order, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb),
     m * n * (side == CblasLeft ? m : n))

/* Every argument of a Fortran routine is an address, and surplus ones do no harm. */
#define ADDRESSES(each)                                                                            \
  each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7), each(8), each(9),        \
      each(10), each(11), each(12), each(13), each(14)
#define PARAMETER(k) const int *p##k
#define ARGUMENT(k) p##k
#define WRAP_FORTRAN(name, operations)                                                             \
  void name(ADDRESSES(PARAMETER));                                                                 \
  WRAP(name, (ADDRESSES(PARAMETER)), (ADDRESSES(ARGUMENT)), operations)

WRAP_FORTRAN(daxpy_, 2 * *p0)
WRAP_FORTRAN(dgemv_, 2 * *p1 * *p2)
WRAP_FORTRAN(dger_, 2 * *p0 * *p1)
WRAP_FORTRAN(dtrsv_, *p3 **p3)
WRAP_FORTRAN(dtrmv_, *p3 **p3)
WRAP_FORTRAN(dgemm_, 2 * *p2 * *p3 * *p4)
WRAP_FORTRAN(dsymm_, 2 * *p2 * *p3 * *(*(const char *)p0 == 'L' ? p2 : p3))
WRAP_FORTRAN(dtrsm_, *p4 * * p5 * *(*(const char *)p0 == 'L' ? p4 : p5))
WRAP_FORTRAN(dtrmm_, *p4 * * p5 * *(*(const char *)p0 == 'L' ? p4 : p5))

/* The tape's chunks are all that a workload gets from aligned_alloc. */
__typeof__(aligned_alloc) __real_aligned_alloc;
void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  counted.allocations++, counted.tape_bytes += (double)bytes;
  return __real_aligned_alloc(alignment, bytes);
}

__typeof__(malloc) __real_malloc;
void *__wrap_malloc(size_t bytes) { return counted.allocations++, __real_malloc(bytes); }
__typeof__(calloc) __real_calloc;
void *__wrap_calloc(size_t count, size_t bytes) {
  return counted.allocations++, __real_calloc(count, bytes);
}

// flags: -lopenblas
// Functions of the user's that share a routine's name are differentiated as they are, and
// no rule calls them in the library's place.
#include "derive.h"

enum { N = 60, SIZE = 2 * N };
double cblas_ddot(int, const double *, int, const double *, int);
void dsymv_(const char *, const int *, const double *, const double *, const int *, const double *,
            const int *, const double *, double *, const int *, size_t);
double ddot_(const int *, const double *, const int *, const double *, const int *);

/* The routine's signature, and another meaning. The rule for a long dot product calls axpy. */
__attribute__((noinline)) void cblas_daxpy(int n, double a, const double *x, int incx, double *y,
                                           int incy) {
  for (int i = 0; i < n; i++)
    y[i * incy] += a * sin(x[i * incx]);
}

/* Another signature. */
__attribute__((noinline)) double daxpy_(double a, double x) { return a * x * x; }

__attribute__((noinline)) static double dnrm2_(const int *n, const double *x, const int *step) {
  return x[0] * x[*n * *step - 1];
}

static double mixed(const double *x) {
  const int n = N, one = 1;
  double y[N];
  memcpy(y, x + N, sizeof y);
  cblas_daxpy(N, x[0], x, 1, y, 1);
  return cblas_ddot(N, x, 1, y, 1) + daxpy_(x[1], ddot_(&n, y, &one, y, &one)) +
         dnrm2_(&n, y, &one);
}

DERIVE(mixed)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  return CHECK(mixed, SIZE, x) != 0;
}

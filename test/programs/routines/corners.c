// flags: -llapacke -lopenblas
// Calls that the signatures do not draw: zero increments, OpenBLAS's conjugation flag,
// illegal arguments, failures, several ABIs in one function, and namesakes.
#include "derive.h"
#include <cblas.h>
#include <lapacke.h>

enum { N = 3, SIZE = 2 * N * N + 2 * N };
void dscal_(const int *, const double *, double *, const int *);

static double broadcast(const double *x) {
  double y[N];
  cblas_dcopy(N, x, 0, y, 1);
  cblas_daxpy(N, x[1], x + 2, 0, y, 1);
  return cblas_ddot(N, y, 1, x + 3, 1) * cblas_ddot(N, y, 1, x + 7, 0);
}

/* The input is the output, and the scalar lies inside the vector. */
static double in_place(const double *x) {
  double v[N];
  memcpy(v, x, sizeof v);
  cblas_dscal(N, v[0], v, 1);
  cblas_daxpy(N, x[4], v, 1, v, 1);
  return v[0] * v[2] + v[1];
}

static double conjugated(const double *x) {
  const double one[2] = {1, 0}, zero[2] = {0, 0};
  double y[2 * N];
  cblas_zgemv(CblasColMajor, CblasConjNoTrans, N, N, one, x, N, x + 2 * N * N, 1, zero, y, 1);
  return cblas_ddot(2 * N, y, 1, x, 1);
}

/* One result is never looked at, and the other only in part. */
static double unused_results(const double *x) {
  double ignored[2], used[2];
  cblas_zdotu_sub(N, x, 1, x + 2 * N, 1, ignored);
  cblas_zdotc_sub(N, x, 1, x + 4 * N, -1, used);
  return used[1];
}

static double three_abis(const double *x) {
  const int n = N * N, one = 1;
  double a[N * N];
  cblas_dcopy(n, x, 1, a, 1);
  dscal_(&n, x + n, a, &one);
  for (int i = 0; i < N; i++)
    a[i * N + i] += 4;
  LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'u', N, a, N);
  return cblas_dasum(n, a, 1);
}

/* A singular matrix leaves the right-hand side as it was. */
static double singular(const double *x) {
  double a[N * N], b[N];
  memcpy(a, x, sizeof a), memcpy(b, x + N * N, sizeof b);
  a[N + 1] = 0;
  const int info = LAPACKE_dtrtrs(LAPACK_COL_MAJOR, 'L', 'N', 'N', N, 1, a, N, b, N);
  return info * b[0] * b[2];
}

/* The solve divides by zero, and the program sees that and goes another way. */
static double discarded(const double *x) {
  double a[N * N], b[N];
  memcpy(a, x, sizeof a), memcpy(b, x + N * N, sizeof b);
  a[0] = 0;
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, N, a, N, b, 1);
  return isfinite(b[0]) ? b[2] : a[1] * x[N * N];
}

/* It has a routine's name and signature, but a body of its own. */
__attribute__((noinline)) double dasum_(const int *n, const double *x, const int *step) {
  return x[*n] * x[*step];
}
static double namesake(const double *x) { return dasum_(&(int){2}, x, &(int){1}); }

DERIVE(broadcast)
DERIVE(in_place)
DERIVE(conjugated)
DERIVE(unused_results)
DERIVE(three_abis)
DERIVE(singular)
DERIVE(discarded)
DERIVE(namesake)

static int complaints;
void xerbla_(const char *routine, const int *position, size_t length) {
  (void)routine, (void)position, (void)length;
  complaints++;
}

static void multiply(const double *a, double *c, int lda) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, lda, a, N, 0, c, N);
}

static int illegal_argument(const double *x) {
  double c[N * N] = {0}, shadows[2 * N * N], kept[2 * N * N];
  check_fill(2 * N * N, shadows);
  memcpy(kept, shadows, sizeof kept);
  __enzyme_autodiff((void *)multiply, x, shadows, c, shadows + N * N, N - 1);
  __enzyme_fwddiff((void *)multiply, x, shadows, c, shadows + N * N, N - 1);
  return check_within("complaints", abs(complaints - 2), 0) +
         check_within("shadows after an illegal call", check_distance(2 * N * N, shadows, kept), 0);
}

/* What a failed factorisation leaves behind has no derivative. */
static double abandoned(const double *x) {
  double a[4] = {4 + x[0], 1, 1, -1};
  LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2);
  return a[0];
}
DERIVE(abandoned)

int main(void) {
  double x[SIZE], g[SIZE] = {0};
  check_fill(SIZE, x);
  int failures =
      CHECK(broadcast, SIZE, x) + CHECK(conjugated, SIZE, x) + CHECK(unused_results, SIZE, x);
  failures += CHECK(three_abis, SIZE, x) + CHECK(singular, SIZE, x) + CHECK(namesake, SIZE, x);
  failures += CHECK(in_place, SIZE, x) + CHECK(discarded, SIZE, x) + illegal_argument(x);
  abandoned_gradient(x, g);
  failures += check_within("an abandoned factor is NaN",
                           !isnan(g[0]) || !isnan(abandoned_tangent(x, x + 1)), 0);
  return failures != 0;
}

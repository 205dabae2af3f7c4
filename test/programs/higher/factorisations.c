// flags: -lopenblas
// Second derivatives through LAPACK in all four nestings, also at a scalar and a residual of zero.
#include "nested.h"
#include <cblas.h>

enum { N = 3, B = N * N, ALPHA = B + N, SIZE };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);
void dpotrs_(const char *, const int *, const int *, const double *, const int *, double *,
             const int *, int *, size_t);

static const int n = N, one = 1;
static double target[N];

static void respond(const double *x, double *u) {
  double l[N * N], lu[N * N];
  int info, pivots[N];
  memcpy(l, x, sizeof l), memcpy(lu, x, sizeof lu), memcpy(u, x + B, N * sizeof *u);
  dpotrf_("L", &n, l, &n, &info, 1);
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, N, l, N, u, 1);
  cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, x[ALPHA], x, N, x + B, 1, 1 + x[ALPHA], u, 1);
  dgesv_(&n, &one, lu, &n, pivots, u, &n, &info);
  // These are fused. The last factors are also read, with a weight that may be zero.
  dgetrs_("T", &n, &one, lu, &n, pivots, u, &n, &info, 1);
  dpotrs_("L", &n, &one, l, &n, u, &n, &info, 1);
  dgetrf_(&n, &n, memcpy(lu, x, sizeof lu), &n, pivots, &info);
  dgetrs_("N", &n, &one, lu, &n, pivots, u, &n, &info, 1);
  for (int i = 0; i < N; i++)
    u[i] = 30 * u[i] + 0.1 * x[ALPHA] * lu[i * (N + 1)];
}

static double misfit(const double *x) {
  double u[N];
  respond(x, u);
  cblas_daxpy(N, -1, target, 1, u, 1);
  return cblas_ddot(N, u, 1, u, 1);
}
DERIVE_TWICE(misfit)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  for (int i = 0; i < N; i++)
    x[i + i * N] += 3;
  int failures = CHECK_TWICE(misfit, SIZE, x);
  x[ALPHA] = 0;
  respond(x, target);
  failures += check_within("residual", misfit(x), 0);
  return failures + CHECK(misfit_reverse_slope, SIZE, x) + CHECK(misfit_forward_slope, SIZE, x) !=
         0;
}

// flags: -lopenblas -Wl,--wrap=cblas_dgemv,--wrap=cblas_dgemm,--wrap=cblas_dtrsm,--wrap=dtrsm_
// Eight lanes make one call of eight columns, and a Hessian's product runs no factorisation backwards.
#include "check.h"
#include <cblas.h>

#define COL CblasColMajor
extern int enzyme_width, enzyme_dupv;
void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);

enum { N = 40, WIDTH = 8 };
static volatile int single_calls, wide_calls, solved_columns;

__typeof__(cblas_dgemv) __real_cblas_dgemv;
void __wrap_cblas_dgemv(int order, int trans, int m, int n, double alpha, const double *a, int lda,
                        const double *x, int incx, double beta, double *y, int incy) {
  single_calls++;
  __real_cblas_dgemv(order, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}
__typeof__(cblas_dgemm) __real_cblas_dgemm;
void __wrap_cblas_dgemm(int order, int ta, int tb, int m, int n, int k, double alpha,
                        const double *a, int lda, const double *b, int ldb, double beta, double *c,
                        int ldc) {
  wide_calls += n == WIDTH;
  __real_cblas_dgemm(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
__typeof__(cblas_dtrsm) __real_cblas_dtrsm;
void __wrap_cblas_dtrsm(int order, int side, int uplo, int trans, int diag, int m, int n,
                        double alpha, const double *a, int lda, double *b, int ldb) {
  wide_calls += n == WIDTH;
  __real_cblas_dtrsm(order, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);
}
typedef void Solver(const char *, const char *, const char *, const char *, const int *,
                    const int *, const double *, const double *, const int *, double *, const int *,
                    size_t, size_t, size_t, size_t);
Solver __real_dtrsm_;
void __wrap_dtrsm_(const char *side, const char *uplo, const char *trans, const char *diag,
                   const int *m, const int *n, const double *alpha, const double *a, const int *lda,
                   double *b, const int *ldb) {
  solved_columns += *side == 'L' ? *n : *m;
  __real_dtrsm_(side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, 1, 1, 1, 1);
}

static void respond(const double *a, const double *x, double *y) {
  cblas_dgemv(COL, CblasNoTrans, N, N, 1, a, N, x, 1, 0, y, 1);
  cblas_dtrsv(COL, CblasLower, CblasNoTrans, CblasNonUnit, N, a, N, y, 1);
}

static double solve(const double *a) {
  const int n = N, one = 1;
  double factors[N * N], b[N] = {1};
  int pivots[N], info;
  dgetrf_(&n, &n, memcpy(factors, a, sizeof factors), &n, pivots, &info);
  dgetrs_("N", &n, &one, factors, &n, pivots, b, &n, &info, 1);
  return b[0] * b[1];
}
static void gradient(const double *a, double *g) { __enzyme_autodiff((void *)solve, a, g); }

/* The primal makes the one call of gemv. */
static int check_calls(void) {
  const int failures = check_within("calls of one column", abs(single_calls - 1), 0) +
                       check_within("calls of eight columns", abs(wide_calls - 2), 0);
  single_calls = wide_calls = 0;
  return failures;
}

int main(void) {
  static double a[N * N], v[N * N], g[N * N], product[N * N], x[N], y[N];
  static double dx[WIDTH][N], dy[WIDTH][N];
  check_fill(N * N, a), check_fill(N * N, v), check_fill(N, x), check_fill(WIDTH * N, *dx);
  for (int i = 0; i < N; i++)
    a[i * (N + 1)] += N;
  __enzyme_fwddiff((void *)respond, enzyme_width, WIDTH, enzyme_const, a, enzyme_dupv, sizeof x, x,
                   dx, enzyme_dupv, sizeof y, y, dy);
  int failures = check_calls();
  __enzyme_autodiff((void *)respond, enzyme_width, WIDTH, enzyme_const, a, enzyme_dupv, sizeof x, x,
                    dx, enzyme_dupv, sizeof y, y, dy);
  failures += check_calls();

  /* The tangent of the factors takes two solves of N columns. Their adjoint would take six more. */
  __enzyme_fwddiff((void *)gradient, a, v, g, product);
  return failures + check_within("columns that are solved for", solved_columns, 2 * N) != 0;
}

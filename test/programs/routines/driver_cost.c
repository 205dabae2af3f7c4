// flags: -llapacke -lopenblas -Wl,--wrap=cblas_dgemm,--wrap=cblas_dtrsm,--wrap=cblas_dtrmm
// With one right-hand side and unused factors, a driver's gradient makes no level-3 call.
// The adjoint of LU is such calls, with about twice the factorisation's flops.
#include "derive.h"
#include <cblas.h>
#include <lapacke.h>

enum { N = 192, M = 2 * N, SIZE = M * N + M, COL = LAPACK_COL_MAJOR };

static double flops;

__typeof__(cblas_dgemm) __real_cblas_dgemm;
void __wrap_cblas_dgemm(int order, int ta, int tb, int m, int n, int k, double alpha,
                        const double *a, int lda, const double *b, int ldb, double beta, double *c,
                        int ldc) {
  flops += 2.0 * m * n * k;
  __real_cblas_dgemm(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

#define COUNT_TRIANGULAR(name)                                                                     \
  __typeof__(name) __real_##name;                                                                  \
  void __wrap_##name(int order, int side, int uplo, int trans, int diag, int m, int n,             \
                     double alpha, const double *a, int lda, double *b, int ldb) {                 \
    flops += (double)m * n * (side == CblasLeft ? m : n);                                          \
    __real_##name(order, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);                    \
  }
COUNT_TRIANGULAR(cblas_dtrsm)
COUNT_TRIANGULAR(cblas_dtrmm)

enum driver { GENERAL, DEFINITE, TALL, WIDE, FACTORS };

static double solve(double *a, enum driver which) {
  double *b = a + M * N;
  int pivots[N];
  switch (which) {
  case GENERAL:
    LAPACKE_dgesv(COL, N, 1, a, M, pivots, b, M);
    break;
  case DEFINITE:
    LAPACKE_dposv(COL, 'U', N, 1, a, M, b, M);
    break;
  case FACTORS:
    LAPACKE_dgetrf(COL, N, N, a, M, pivots);
    return cblas_ddot(M * N, a, 1, a, 1);
  default:
    LAPACKE_dgels(COL, which == TALL ? 'N' : 'T', M, N, 1, a, M, b, M);
  }
  /* For a tall system this takes in the residual's sum of squares. */
  return cblas_ddot(M, b, 1, b, 1);
}

static double x[SIZE], dx[SIZE], v[SIZE];

static void move_to(double step) {
  for (int i = 0; i < SIZE; i++)
    x[i] = sin((double)i * i) / N + (i % M == i / M) + (i >= M * N) + step * v[i], dx[i] = 0;
}

int main(void) {
  int failures = 0;
  check_fill(SIZE, v);
  for (enum driver which = GENERAL; which <= FACTORS; which++) {
    const double up = (move_to(1e-6), solve(x, which)), down = (move_to(-1e-6), solve(x, which));
    move_to(0), flops = 0;
    __enzyme_autodiff((void *)solve, x, dx, which);
    const double share = flops / (2.0 / 3 * N * N * N), want = (up - down) / 2e-6;
    failures += check_within("gradient", fabs(cblas_ddot(SIZE, dx, 1, v, 1) / want - 1), 1e-6);
    failures += check_within("flops", which == FACTORS ? fabs(share - 2) : share,
                             which == FACTORS ? 0.25 : 0);
  }
  return failures != 0;
}

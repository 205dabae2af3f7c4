// flags: -llapacke -lopenblas -Wl,--wrap=cblas_dtrsm
// A factorisation that feeds only solves needs no adjoint of its own, which shows in the calls
// of trsm. Whatever else happens to the factors, the derivative stays right.
#include "derive.h"
#include <cblas.h>
#include <complex.h>
#include <lapacke.h>

enum { N = 26, SQUARE = N * N, SIZE = 2 * SQUARE + N, COL = LAPACK_COL_MAJOR };

static int block_solves;
__typeof__(cblas_dtrsm) __real_cblas_dtrsm;
void __wrap_cblas_dtrsm(int order, int side, int uplo, int trans, int diag, int m, int n,
                        double alpha, const double *a, int lda, double *b, int ldb) {
  block_solves++;
  __real_cblas_dtrsm(order, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);
}

struct factors {
  double *a;
  int *pivots;
};

/* Fills a matrix that is definite, and needs no exchanges unless it is `mixed`. */
__attribute__((noinline)) static void fill(double *a, const double *x, int is_mixed) {
  for (int i = 0; i < SQUARE; i++)
    a[i] = x[i] / 4 + 3 * ((i % N + 7 * is_mixed) % N == i / N);
}

__attribute__((noinline)) static void factorise(struct factors *f, const double *x) {
  fill(f->a, x, 1);
  LAPACKE_dgetrf(COL, N, N, f->a, N, f->pivots);
}

__attribute__((noinline)) static void solve(const struct factors *f, char trans, double *b) {
  LAPACKE_dgetrs(COL, trans, N, 1, f->a, N, f->pivots, b, N);
}

#define SET_UP                                                                                     \
  double a[SQUARE], second[SQUARE], b[N];                                                          \
  int pivots[N], others[N];                                                                        \
  struct factors f = {a, pivots}, g = {second, others};                                            \
  (void)f, (void)g, memcpy(b, x + 2 * SQUARE, sizeof b)
#define RESULT (10 * cblas_ddot(N, b, 1, x, 1))

/* More solves than are gathered at once, with two factorisations in turn. */
static double stepping(const double *x) {
  SET_UP;
  fill(second, x + SQUARE, 0);
  LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', N, second, N);
  for (int step = 0; step < 150; step++) {
    if (step % 100 == 0)
      factorise(&f, x + step);
    solve(&f, step % 3 ? 'N' : 'T', b);
    LAPACKE_dpotrs(LAPACK_ROW_MAJOR, 'L', N, 1, second, N, b, 1);
    for (int i = 0; i < N; i++)
      b[i] = 7 * b[i] + sin(x[i] * step);
  }
  return RESULT;
}

static double after_drivers(const double *x) {
  SET_UP;
  fill(a, x, 1), fill(second, x + SQUARE, 0);
  LAPACKE_dgesv(COL, N, 1, a, N, pivots, b, N);
  LAPACKE_dposv(COL, 'L', N, 1, second, N, b, N);
  solve(&f, 'T', b);
  LAPACKE_dpotrs(COL, 'L', N, 1, second, N, b, N);
  return 10 * RESULT;
}

static double with_determinant(const double *x) {
  SET_UP;
  factorise(&f, x);
  solve(&f, 'N', b);
  return RESULT + log(fabs(a[0] * a[SQUARE - 1])) + a[3];
}

/* The factors keep their values, but not their derivatives. */
static double scaled_by_one(const double *x) {
  SET_UP;
  factorise(&f, x);
  solve(&f, 'N', b);
  a[N + 1] *= 1 + x[SQUARE];
  solve(&f, 'N', b);
  return RESULT;
}

/* The factorisation nearest to the solve is of the other half of the same block. */
static double in_one_block(const double *x) {
  SET_UP;
  double both[2 * SQUARE];
  f.a = both, g.a = both + SQUARE;
  factorise(&f, x);
  both[N + 1] *= 1 + x[SQUARE];
  factorise(&g, x + SQUARE);
  solve(&f, 'N', b);
  return RESULT;
}

/* The right-hand sides lie beside the factors, and are moved there after the factorisation. */
static double side_by_side(const double *x) {
  SET_UP;
  double block[SQUARE + N];
  f.a = block;
  factorise(&f, x);
  for (int k = 0; k < 2; k++) {
    memcpy(block + SQUARE, x + SQUARE + k, sizeof b);
    solve(&f, 'N', block + SQUARE), solve(&f, 'T', block + SQUARE);
    b[k] *= block[SQUARE + 3];
  }
  return RESULT;
}

/* A move, and then a solve, overwrite part of the factors. */
static double overwritten(const double *x) {
  SET_UP;
  factorise(&f, x);
  memcpy(a + 5 * N, x + SQUARE, 3 * sizeof *x);
  solve(&f, 'N', b);
  fill(second, x + SQUARE, 0), factorise(&f, x);
  LAPACKE_dgetrs(COL, 'N', 4, 1, second, N, (const int[]){1, 2, 3, 4}, a + 9 * N, N);
  solve(&f, 'N', b);
  return RESULT;
}

static double other_pivots(const double *x) {
  SET_UP;
  factorise(&f, x);
  pivots[1] = 2;
  solve(&f, 'N', b);
  return RESULT;
}

static double other_shapes(const double *x) {
  SET_UP;
  fill(a, x, 0);
  LAPACKE_dpotrf(COL, 'L', N, a, N);
  LAPACKE_dpotrs(COL, 'U', N, 1, a, N, b, N);
  LAPACKE_dpotrs(COL, 'L', N - 1, 1, a, N, b, N);
  LAPACKE_dpotrs(LAPACK_ROW_MAJOR, 'U', N, 1, a, N, b, 1);
  for (int i = 0; i < N; i++)
    pivots[i] = i + 1;
  solve(&f, 'N', b);
  return 10 * RESULT;
}

static double in_complex(const double *x) {
  enum { M = 6, RIGHT = 3 };
  double complex a[M * M], h[M * M], b[M * RIGHT];
  int pivots[M];
  memcpy(a, x, sizeof a), memcpy(h, x + 100, sizeof h), memcpy(b, x + 200, sizeof b);
  for (int i = 0; i < M; i++)
    h[i * M + i] += 6;
  LAPACKE_zgetrf(COL, M, M, a, M, pivots);
  LAPACKE_zpotrf(COL, 'U', M, h, M);
  for (int k = 0; k < 3; k++)
    LAPACKE_zgetrs(COL, "NTC"[k], M, RIGHT - k, a, M, pivots, b, M);
  LAPACKE_zpotrs(COL, 'U', M, RIGHT, h, M, b, M);
  return cblas_ddot(2 * M * RIGHT, (const double *)b, 1, x + 300, 1);
}

DERIVE(stepping)
DERIVE(after_drivers)
DERIVE(with_determinant)
DERIVE(scaled_by_one)
DERIVE(in_one_block)
DERIVE(side_by_side)
DERIVE(overwritten)
DERIVE(other_pivots)
DERIVE(other_shapes)
DERIVE(in_complex)

static int makes_block_solves(gradient_fn gradient, const double *x) {
  double g[SIZE] = {0};
  block_solves = 0;
  gradient(x, g);
  return block_solves > 0;
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  x[SQUARE] = 0;
  int failures = named_failures("fusing stepping", makes_block_solves(stepping_gradient, x)) +
                 named_failures("fusing drivers", makes_block_solves(after_drivers_gradient, x)) +
                 named_failures("fusing neighbours", makes_block_solves(side_by_side_gradient, x)) +
                 named_failures("counting", !makes_block_solves(with_determinant_gradient, x));
  failures += named_failures(
      "stepping", check_with(SIZE, x, stepping, stepping_gradient, stepping_tangent, 1e-5, 1e-7));
  failures += CHECK(after_drivers, SIZE, x) + CHECK(with_determinant, SIZE, x) +
              CHECK(scaled_by_one, SIZE, x) + CHECK(in_one_block, SIZE, x) +
              CHECK(side_by_side, SIZE, x) + CHECK(overwritten, SIZE, x) +
              CHECK(other_pivots, SIZE, x) + CHECK(other_shapes, SIZE, x) +
              CHECK(in_complex, SIZE, x);
  return failures != 0;
}

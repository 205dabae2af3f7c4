// flags: -llapacke -lopenblas -Wl,--wrap=cblas_dtrsm
// A QR factorisation that feeds only least-squares or least-norm solutions needs no adjoint of its
// own, which shows in the calls of trsm. Whatever else uses the factors, the derivative stays right.
#include "derive.h"
#include <cblas.h>
#include <complex.h>
#include <lapacke.h>

enum { M = 30, N = 26, TALL = M * N, SIZE = TALL + 3 * M, BLOCK = 8 };
enum { COL = LAPACK_COL_MAJOR, ROW = LAPACK_ROW_MAJOR };

static int square_solves;
__typeof__(cblas_dtrsm) __real_cblas_dtrsm;
void __wrap_cblas_dtrsm(int order, int side, int uplo, int trans, int diag, int m, int n,
                        double alpha, const double *a, int lda, double *b, int ldb) {
  square_solves += m >= N && n >= N;
  __real_cblas_dtrsm(order, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);
}

/* The diagonal keeps the signs of R, and the order of the pivots, from changing. */
__attribute__((noinline)) static void fill(double *a, const double *x, int down, int across) {
  for (int j = 0; j < N; j++)
    for (int i = 0; i < M; i++)
      a[i * down + j * across] = x[i + j * M] / 4 + (i == j) * (3 + j * 7 % N);
}

#define SET_UP(down, across)                                                                       \
  double a[TALL], tau[BLOCK * N], b[3 * M];                                                        \
  fill(a, x, down, across), memcpy(b, x + TALL, sizeof b)
#define RESULT (10 * cblas_ddot(3 * M, b, 1, x, 1))

__attribute__((noinline)) static void apply(char trans, const double *a, const double *tau,
                                            double *b) {
  LAPACKE_dormqr(COL, 'L', trans, M, 1, N, a, M, tau, b, M);
}

static void solve(char trans, const double *a, double *b) {
  LAPACKE_dtrtrs(COL, 'U', trans, 'N', N, 1, a, M, b, M);
}

/* Leaves the solution and the residual's sum of squares, which do not depend on the basis. */
static void square_tail(double *b) {
  const double sum = cblas_ddot(M - N, b + N, 1, b + N, 1);
  memset(b + N, 0, (M - N) * sizeof *b);
  b[N] = sum;
}

static void fit(const double *a, const double *tau, double *b) {
  apply('T', a, tau, b), solve('N', a, b), square_tail(b);
}

/* Two regressions, and a least-norm solution of the transposed system. */
static double solutions(const double *x) {
  SET_UP(1, M);
  LAPACKE_dgeqrf(COL, M, N, a, M, tau);
  fit(a, tau, b), fit(a, tau, b + M);
  solve('T', a, b + 2 * M);
  memset(b + 2 * M + N, 0, (M - N) * sizeof *b);
  apply('N', a, tau, b + 2 * M);
  return RESULT;
}

static double pivoted_by_loops(const double *x) {
  SET_UP(1, M);
  int pivots[N] = {0};
  LAPACKE_dgeqp3(COL, M, N, a, M, pivots, tau);
  apply('T', a, tau, b);
  double loss = 0;
  for (int i = N; i-- > 0;) {
    for (int j = i + 1; j < N; j++)
      b[i] -= a[i + j * M] * b[j];
    loss += (b[i] /= a[i + i * M]) * x[pivots[i]];
  }
  return 10 * loss;
}

static double in_blocks(const double *x, double weight_of_diagonal) {
  SET_UP(1, M);
  double work[3 * BLOCK];
  LAPACKE_dgeqrt(COL, M, N, BLOCK, a, M, tau, BLOCK);
  LAPACKE_dgemqrt_work(COL, 'L', 'T', M, 3, N, BLOCK, a, M, tau, BLOCK, b, M, work);
  LAPACKE_dtrtrs(COL, 'U', 'N', 'N', N, 3, a, M, b, M);
  for (int k = 0; k < 3; k++)
    square_tail(b + k * M);
  return RESULT + weight_of_diagonal * a[M + 1];
}
static double blocks(const double *x) { return in_blocks(x, 0); }
static double blocks_and_diagonal(const double *x) { return in_blocks(x, 1); }

/* The transposed problem, with Q on the right. */
static double by_lq(const double *x) {
  SET_UP(N, 1);
  LAPACKE_dgelqf(COL, N, M, a, N, tau);
  LAPACKE_dormlq(COL, 'R', 'T', 1, M, N, a, N, tau, b, 1);
  cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, N, a, N, b, 1);
  square_tail(b);
  return RESULT;
}

static double by_rows(const double *x) {
  SET_UP(N, 1);
  LAPACKE_dgeqrf(ROW, M, N, a, N, tau);
  LAPACKE_dormqr(ROW, 'L', 'T', M, 1, N, a, N, tau, b, 1);
  LAPACKE_dtrtrs(ROW, 'U', 'N', 'N', N, 1, a, N, b, 1);
  square_tail(b);
  return RESULT;
}

/* Each of these adds another use of the factors. */
static int has_determinant, has_vector, has_tau, has_tail;
static double with_more(const double *x) {
  SET_UP(1, M);
  LAPACKE_dgeqrf(COL, M, N, a, M, tau);
  apply('T', a, tau, b), solve('N', a, b);
  if (!has_tail)
    square_tail(b);
  return RESULT + has_determinant * log(fabs(a[M + 1])) + has_vector * a[2] + has_tau * tau[1];
}

static double without_solve(const double *x) {
  SET_UP(1, M);
  LAPACKE_dgeqrf(COL, M, N, a, M, tau);
  apply('T', a, tau, b), apply('N', a, tau, b + M);
  LAPACKE_dormqr(COL, 'R', 'N', 2, M, N, a, M, tau, b + M, 2);
  return RESULT;
}

/* The factors tau keep their values, but not their derivatives. */
static double other_tau(const double *x) {
  SET_UP(1, M);
  double copy[N];
  LAPACKE_dgeqrf(COL, M, N, a, M, tau);
  memcpy(copy, tau, sizeof copy);
  copy[1] *= 1 + x[3];
  fit(a, copy, b);
  memcpy(tau, copy, sizeof copy);
  fit(a, tau, b + M);
  return RESULT;
}

/* The same memory, read as other factors. */
static double other_shapes(const double *x) {
  SET_UP(1, M);
  int pivots[N];
  for (int i = 0; i < N; i++)
    pivots[i] = i + 1;
  LAPACKE_dgeqrf(COL, N, N, a, M, tau);
  LAPACKE_dormlq(COL, 'L', 'T', N, 1, N, a, M, tau, b, M);
  LAPACKE_dormqr(COL, 'L', 'T', N, 1, N - 1, a, M, tau, b + M, M);
  LAPACKE_dgetrs(COL, 'N', N, 1, a, M, pivots, b + 2 * M, M);
  return RESULT;
}

static double in_complex(const double *x) {
  enum { ROWS = 5, COLS = 3, ALL = ROWS * COLS };
  double complex a[3][ALL], tau[3][2 * COLS], b[6][2 * ROWS], work[4 * ROWS];
  memcpy(a, x, sizeof a), memcpy(b, x + 100, sizeof b);
  for (int i = 0; i < COLS; i++)
    a[0][i * ROWS + i] += 3, a[1][i * COLS + i] += 3, a[2][i * ROWS + i] += 3;
  LAPACKE_zgeqrf(COL, ROWS, COLS, a[0], ROWS, tau[0]);
  LAPACKE_zunmqr(COL, 'L', 'C', ROWS, 2, COLS, a[0], ROWS, tau[0], b[0], ROWS);
  LAPACKE_ztrtrs(COL, 'U', 'N', 'N', COLS, 2, a[0], ROWS, b[0], ROWS);
  for (int i = 0; i < 2 * ROWS; i++)
    if (i % ROWS == COLS)
      b[0][i] = b[0][i + 1] = b[0][i] * conj(b[0][i]) + b[0][i + 1] * conj(b[0][i + 1]);
  LAPACKE_zgelqf(COL, COLS, ROWS, a[1], COLS, tau[1]);
  LAPACKE_ztrtrs(COL, 'L', 'N', 'N', COLS, 1, a[1], COLS, b[1], ROWS);
  b[1][COLS] = b[1][COLS + 1] = 0;
  LAPACKE_zunmlq(COL, 'L', 'C', ROWS, 1, COLS, a[1], COLS, tau[1], b[1], ROWS);
  LAPACKE_zgeqrt(COL, ROWS, COLS, 2, a[2], ROWS, tau[2], 2);
  for (int k = 0; k < 4; k++)
    LAPACKE_zgemqrt_work(COL, "LR"[k / 2], "NC"[k % 2], k < 2 ? ROWS : 2, k < 2 ? 2 : ROWS, COLS, 2,
                         a[2], ROWS, tau[2], 2, b[2 + k], k < 2 ? ROWS : 2, work);
  return cblas_ddot(sizeof b / sizeof *x, (const double *)b, 1, x + 300, 1);
}

/* Two unrelated equations, of which the first is far larger. */
static double lopsided(const double *x) {
  double a[4] = {x[0], 0, 0, x[1]}, tau[2], b[2] = {1e20, 1};
  LAPACKE_dgeqrf(COL, 2, 2, a, 2, tau);
  LAPACKE_dormqr(COL, 'L', 'T', 2, 1, 2, a, 2, tau, b, 2);
  LAPACKE_dtrtrs(COL, 'U', 'N', 'N', 2, 1, a, 2, b, 2);
  return b[0] + b[1] + log(fabs(a[3]));
}

DERIVE(solutions)
DERIVE(pivoted_by_loops)
DERIVE(blocks)
DERIVE(blocks_and_diagonal)
DERIVE(by_lq)
DERIVE(by_rows)
DERIVE(with_more)
DERIVE(without_solve)
DERIVE(other_tau)
DERIVE(other_shapes)
DERIVE(in_complex)

static int is_fused(gradient_fn gradient, const double *x) {
  double g[SIZE] = {0};
  square_solves = 0;
  gradient(x, g);
  return square_solves == 0;
}

#define CHECK_FUSED(f)                                                                             \
  (named_failures("fusing " #f, !is_fused(f##_gradient, x)) + CHECK(f, SIZE, x))

/* Differences cannot check a QR factorisation that skips reflectors, but forward mode can. */
static int differs_from_tangents(gradient_fn gradient, tangent_fn tangent, const double *x) {
  double got[SIZE] = {0}, want[SIZE], v[SIZE] = {0};
  gradient(x, got);
  for (int i = 0; i < SIZE; i++)
    v[i] = 1, want[i] = tangent(x, v), v[i] = 0;
  return check_within("at a triangular matrix", check_distance(SIZE, got, want), 1e-12);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  x[3] = 0;
  int failures = CHECK_FUSED(solutions) + CHECK_FUSED(pivoted_by_loops) + CHECK_FUSED(blocks) +
                 CHECK_FUSED(by_lq) + CHECK_FUSED(by_rows) + CHECK_FUSED(with_more);
  int *const uses[] = {&has_determinant, &has_vector, &has_tau, &has_tail};
  for (int k = 0; k < 4; k++) {
    *uses[k] = 1;
    failures += named_failures("counting", is_fused(with_more_gradient, x));
    failures += CHECK(with_more, SIZE, x);
    *uses[k] = 0;
  }
  failures += CHECK(blocks_and_diagonal, SIZE, x) + CHECK(without_solve, SIZE, x) +
              CHECK(other_tau, SIZE, x) + CHECK(other_shapes, SIZE, x) + CHECK(in_complex, SIZE, x);

  double g[2] = {0};
  __enzyme_autodiff((void *)lopsided, enzyme_dup, (const double[]){1, 2}, g);
  failures += check_within("lopsided", fabs(g[1] - 0.25), 1e-15);

  for (int i = 0; i < TALL; i++)
    x[i] *= i % M <= i / M;
  failures += differs_from_tangents(solutions_gradient, solutions_tangent, x) +
              differs_from_tangents(without_solve_gradient, without_solve_tangent, x) +
              differs_from_tangents(blocks_and_diagonal_gradient, blocks_and_diagonal_tangent, x);
  return failures != 0;
}

// flags: -llapacke -lopenblas
// Operands that a call does not read may be null, also in a checkpointed step and a second derivative.
#include "nested.h"
#include <cblas.h>
#include <lapacke.h>

enum { N = 3, SIZE = N + 1 };
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

struct state {
  const double *matrix;
  int *pivots;
  double weight, y[N], scale;
};

static void advance(long i, void *data) {
  struct state *s = data;
  const double old[N] = {s->y[0], s->y[1], s->y[2]};
  cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, s->weight, s->matrix, N, old, 1, s->scale, s->y,
              1);
  s->y[i] = sin(s->y[i]) * old[0];
}

static const double *volatile no_matrix;
static int *volatile no_pivots;

/* The weight lies beside active numbers, so the rule cannot tell that it is constant. */
static double stepped(const double *x) {
  struct state s = {no_matrix, no_pivots, 0, {x[0], x[1], x[2]}, x[N]};
  __ligase_checkpoint(N, 2, advance, &s);
  return s.y[0] * s.y[1] + s.y[2];
}

static double no_columns(const double *x) {
  double b[N] = {x[0], x[1], x[2]};
  LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', N, 0, no_matrix, N, no_pivots, b, N);
  LAPACKE_dlaswp_work(LAPACK_COL_MAJOR, 0, b, N, 1, N, no_pivots, 1);
  cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, 1, 1, 0, no_matrix,
              1, b + 2, 1);
  return b[0] * b[1] * x[N] + b[2];
}

DERIVE(stepped)
DERIVE_TWICE(no_columns)

int main(void) {
  const double x[SIZE] = {0.7, -0.4, 1.1, 0.9};
  return CHECK(stepped, SIZE, x) + CHECK_TWICE(no_columns, SIZE, x) != 0;
}

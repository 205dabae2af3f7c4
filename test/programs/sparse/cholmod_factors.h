/* CHOLMOD's factors in one width. The program defines `Int`, `ITYPE` and `CHOL(name)`. */
#include "derive.h"
#include "grid.h"

static int side, stype, system_solved;
static cholmod_common common;

/* The program's own arrays. The triangle that is not meant holds other numbers. */
static cholmod_sparse view_of(Grid a) {
  return (cholmod_sparse){
      a.order, a.order, a.starts[a.order], a.starts,       a.rows, NULL, a.values, NULL,
      stype,   ITYPE,   CHOLMOD_REAL,      CHOLMOD_DOUBLE, 1,      1};
}

static cholmod_factor *factor(const double *x) {
  const Grid grid = make_grid(x, SYMMETRIC, side);
  for (Int j = 0; j < grid.order; j++)
    for (Int at = grid.starts[j]; at < grid.starts[j + 1]; at++)
      grid.values[at] += stype * (grid.rows[at] - j) > 0 ? x[0] : 0;
  cholmod_sparse a = view_of(grid);
  cholmod_factor *l =
      stype ? CHOL(analyze)(&a, &common) : CHOL(analyze_p)(&a, NULL, NULL, 0, &common);
  /* The first attempt fails if the factor has roots. */
  for (int attempt = 0; attempt < 2; attempt++)
    CHOL(factorize_p)(&a, (double[2]){attempt ? x[2] : -50}, NULL, 0, l, &common);
  free_grid(grid);
  return l;
}

static double solves(const double *x) {
  cholmod_factor *l = factor(x);
  /* The library overlooks a gap between the columns when it only permutes back. */
  const size_t step = l->n + (system_solved != CHOLMOD_Pt);
  cholmod_dense *b = CHOL(allocate_dense)(l->n, 2, step, CHOLMOD_REAL, &common);
  cholmod_dense *y = NULL, *work = NULL, *more = NULL;
  fill_side(x, b->nzmax, b->x);
  double sum = 0;
  for (int round = 0; round < 2; round++) {
    CHOL(solve2)(system_solved, l, b, NULL, &y, NULL, &work, &more, &common);
    CHOL(copy_dense2)(y, b, &common);
    if (system_solved == CHOLMOD_A)
      CHOL(solve2)(CHOLMOD_A, l, y, NULL, &y, NULL, &work, &more, &common);
    sum += weigh(2 * l->n, y->x);
  }
  CHOL(free_dense)(&y, &common), CHOL(free_dense)(&work, &common), CHOL(free_dense)(&more, &common);
  /* A factor that the program has changed is no longer the matrix's, even if the change is none. */
  ((double *)l->x)[0] *= x[0];
  y = CHOL(solve)(system_solved, l, b, &common);
  sum += weigh(2 * l->n, y->x);
  CHOL(free_dense)(&y, &common), CHOL(free_dense)(&b, &common), CHOL(free_factor)(&l, &common);
  return sum;
}

/* Every entry of the factor counts, in the library's form and in the other. */
static double entries(const double *x) {
  cholmod_factor *l = factor(x), *other = CHOL(copy_factor)(l, &common);
  CHOL(change_factor)(CHOLMOD_REAL, !l->is_ll, 0, 1, 1, other, &common);
  CHOL(pack_factor)(other, &common);
  double sum = CHOL(rcond)(l, &common) > 0 ? 0 : NAN;
  for (int round = 0; round < 2; round++) {
    cholmod_sparse *triangle = CHOL(factor_to_sparse)(round ? l : other, &common);
    sum += weigh(CHOL(nnz)(triangle, &common), triangle->x);
    CHOL(free_sparse)(&triangle, &common);
  }
  CHOL(free_factor)(&l, &common), CHOL(free_factor)(&other, &common);
  return sum;
}

DERIVE(solves)
DERIVE(entries)

int main(void) {
  int failures = 0;
  CHOL(start)(&common);
  common.print = 0;
  for (int round = 0; round < 28; round++) {
    side = round < 27 ? 3 + round % 2 : 40;
    system_solved = round / 3 % 9, stype = round < 27 ? (round + round / 3) % 3 - 1 : 1;
    common.supernodal = round % 3 ? CHOLMOD_SIMPLICIAL : CHOLMOD_SUPERNODAL;
    common.final_ll = round % 3 == 1;
    const double *x = round % 4 == 1 || round == 0 ? at_zeros : elsewhere;
    if (CHECK_GRID(solves, x) + CHECK_GRID(entries, x))
      failures += printf("in round %d\n", round);
  }
  CHOL(finish)(&common);
  return failures + check_within("blocks left", common.malloc_count, 0) != 0;
}

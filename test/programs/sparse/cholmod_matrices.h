/* CHOLMOD's matrices in one width. The program defines `Int` and `CHOL(name)`. */
#include "derive.h"
#include "grid.h"

enum { N = 5, OPERATIONS = 18 };
static int operation, stype;
static cholmod_common common;

/* The triplets are on both sides of the diagonal, and some are repeated. */
static cholmod_sparse *matrix(const double *x, int seed, int symmetry) {
  cholmod_triplet *t = CHOL(allocate_triplet)(N, N, 2, symmetry, CHOLMOD_REAL, &common);
  for (int k = 0; k < 3 * N; k++) {
    if (t->nnz == t->nzmax)
      CHOL(reallocate_triplet)(2 * t->nzmax, t, &common);
    ((Int *)t->i)[k] = k % N, ((Int *)t->j)[k] = (k * k / 3 + seed) % N;
    ((double *)t->x)[t->nnz++] = x[k % INPUTS] * sin(k + seed) + 0.2 * x[0];
  }
  cholmod_triplet *copy = CHOL(copy_triplet)(t, &common);
  cholmod_sparse *a = CHOL(triplet_to_sparse)(copy, 0, &common);
  CHOL(free_triplet)(&t, &common), CHOL(free_triplet)(&copy, &common);
  return a;
}

static cholmod_sparse *through_dense(const double *x, cholmod_sparse *a, int is_transposed) {
  double alpha[2] = {x[0]}, beta[2] = {x[1]};
  cholmod_dense *ones = CHOL(ones)(N, 2, CHOLMOD_REAL, &common);
  fill_side(x, N, ones->x);
  cholmod_dense *y = CHOL(copy_dense)(ones, &common);
  CHOL(sdmult)(a, is_transposed, alpha, beta, ones, y, &common);
  ((double *)y->x)[1] = 0;
  ((double *)y->x)[2] += CHOL(norm_dense)(y, is_transposed, &common);
  cholmod_sparse *result = CHOL(dense_to_sparse)(y, 1, &common);
  CHOL(free_dense)(&ones, &common), CHOL(free_dense)(&y, &common);
  return result;
}

static cholmod_sparse *in_place(const double *x, cholmod_sparse *a) {
  cholmod_sparse *result = CHOL(copy_sparse)(a, &common);
  cholmod_dense *scales = CHOL(zeros)(operation == 12 ? 1 : N, 1, CHOLMOD_REAL, &common);
  fill_side(x, scales->nrow, scales->x);
  if (operation < 16)
    CHOL(scale)(scales, operation - 12, result, &common);
  else
    CHOL(band_inplace)(-1, 2, 1, result, &common);
  CHOL(reallocate_sparse)(1000, result, &common);
  CHOL(free_dense)(&scales, &common);
  return result;
}

static cholmod_sparse *apply(const double *x, cholmod_sparse *a, cholmod_sparse *b) {
  Int order[N] = {3, 0, 4, 1, 2}, some[] = {4, 1, 1, 2}, used[] = {0, 2, 3};
  double alpha[2] = {x[2]}, beta[2] = {x[1]};
  switch (operation) {
  case 0:
    return CHOL(transpose)(a, 1, &common);
  case 1:
    return CHOL(ptranspose)(a, 1, order, stype ? NULL : used, 3, &common);
  case 2:
    return CHOL(copy)(a, stype ? 0 : -1, 1, &common);
  case 3:
    return CHOL(band)(a, -2, 1, 1, &common);
  case 4:
    return CHOL(submatrix)(b, some, 4, order, stype ? -1 : 3, 1, 0, &common);
  case 5:
    return CHOL(horzcat)(a, b, 1, &common);
  case 6:
    return CHOL(vertcat)(b, a, 1, &common);
  case 7:
    return CHOL(add)(a, stype > 0 ? a : b, alpha, beta, 1, 0, &common);
  case 8:
    return CHOL(ssmult)(a, b, stype, 1, 0, &common);
  case 9:
    return CHOL(aat)(b, stype ? NULL : used, 3, 1, &common);
  case 10:
  case 11:
    return through_dense(x, a, operation == 11);
  case 17: {
    cholmod_triplet *t = CHOL(sparse_to_triplet)(a, &common);
    ((double *)t->x)[1] *= CHOL(norm_sparse)(a, stype > 0, &common);
    cholmod_sparse *result = CHOL(triplet_to_sparse)(t, 0, &common);
    CHOL(free_triplet)(&t, &common);
    return result;
  }
  default:
    return in_place(x, a);
  }
}

static double value(const double *x) {
  cholmod_sparse *a = matrix(x, 1, stype), *b = matrix(x, 2, 0), *result = apply(x, a, b);
  CHOL(sort)(result, &common);
  cholmod_dense *all = CHOL(sparse_to_dense)(result, &common);
  const double sum = weigh(all->nrow * all->ncol, all->x);
  CHOL(free_sparse)(&a, &common), CHOL(free_sparse)(&b, &common);
  CHOL(free_sparse)(&result, &common), CHOL(free_dense)(&all, &common);
  return sum;
}

DERIVE(value)

int main(void) {
  int failures = 0;
  CHOL(start)(&common);
  for (operation = 0; operation < OPERATIONS; operation++)
    for (stype = -1; stype <= 1; stype++)
      if (CHECK(value, INPUTS, stype ? elsewhere : at_zeros))
        failures += printf("in operation %d, with stype %d\n", operation, stype);
  CHOL(finish)(&common);
  return failures != 0;
}

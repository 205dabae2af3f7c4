// The likelihood of a Gaussian Markov field on a ring: CHOLMOD's solve, and the determinant from its factor.
// flags: -lcholmod
#include "check.h"
#include <cholmod.h>

enum { N = 12 };

static void put(cholmod_triplet *t, int i, int j, double entry) {
  ((int *)t->i)[t->nnz] = i, ((int *)t->j)[t->nnz] = j, ((double *)t->x)[t->nnz++] = entry;
}

static double value(const double *x) {
  cholmod_common common;
  cholmod_start(&common);
  common.supernodal = CHOLMOD_SIMPLICIAL;
  cholmod_triplet *entries = cholmod_allocate_triplet(N, N, 3 * N, 1, CHOLMOD_REAL, &common);
  cholmod_dense *b = cholmod_zeros(N, 1, CHOLMOD_REAL, &common);
  for (int i = 0; i < N; i++) {
    const int next = (i + 1) % N;
    put(entries, i, i, x[0] * x[0]), put(entries, i, i, 2 * x[1]);
    put(entries, i < next ? i : next, i < next ? next : i, -x[1]);
    ((double *)b->x)[i] = sin(i) - x[2];
  }
  cholmod_sparse *precision = cholmod_triplet_to_sparse(entries, 0, &common);
  cholmod_factor *factor = cholmod_analyze(precision, &common);
  cholmod_factorize(precision, factor, &common);
  cholmod_dense *y = cholmod_solve(CHOLMOD_A, factor, b, &common);
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += log(((double *)factor->x)[((int *)factor->p)[i]]) +
           ((double *)b->x)[i] * ((double *)y->x)[i];
  cholmod_free_dense(&y, &common), cholmod_free_dense(&b, &common),
      cholmod_free_factor(&factor, &common);
  cholmod_free_sparse(&precision, &common), cholmod_free_triplet(&entries, &common),
      cholmod_finish(&common);
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main(void) {
  const double x[] = {0.4, 1.3, 0.2};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}

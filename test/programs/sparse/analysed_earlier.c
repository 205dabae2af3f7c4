// A factor that the program keeps: a request refactors it in a loop, and others then take it as a
// constant, and differentiate by its own entries. Threads factor matrices of their own.
// flags: -lcholmod -lumfpack -lklu -fopenmp
#include "derive.h"
#include "solvers.h"

enum { SIDE = 3, N = SIDE * SIDE };
static Solver kept;

static double refactored(const double *x) {
  double b[N], y[N];
  fill_side(x, N, b);
  for (int step = 0; step < 5; step++) {
    const Grid a = make_grid(x, SYMMETRIC, SIDE);
    cholmod_sparse view = {N,    N,  a.starts[N], a.starts,     a.rows,         NULL, a.values,
                           NULL, -1, CHOLMOD_INT, CHOLMOD_REAL, CHOLMOD_DOUBLE, 1,    1};
    a.values[0] += b[step] * b[step];
    cholmod_factorize(&view, kept.numeric, &kept.cholmod);
    solve_by(&kept, b, y);
    for (int i = 0; i < N; i++)
      b[i] = 0.9 * b[i] + sin(y[i]);
    free_grid(a);
  }
  return weigh(N, b) + log_determinant(&kept);
}

static double by_factor(cholmod_factor *l) {
  cholmod_dense *b = cholmod_ones(N, 1, CHOLMOD_REAL, &kept.cholmod);
  cholmod_dense *y = cholmod_solve(CHOLMOD_A, l, b, &kept.cholmod);
  const double sum = weigh(N, y->x);
  cholmod_free_dense(&b, &kept.cholmod), cholmod_free_dense(&y, &kept.cholmod);
  return sum;
}

// The factor is a constant only for the first solve.
static double scaled(const double *x) {
  cholmod_factor *l = kept.numeric;
  double *first = l->x;
  const double before = by_factor(l), old = *first;
  *first *= x[0];
  const double after = by_factor(l);
  *first = old;
  return before * after;
}

static double by_entries(const double *entries) {
  cholmod_factor l = *(cholmod_factor *)kept.numeric;
  l.x = (void *)entries;
  return by_factor(&l);
}

static void entries_gradient(const double *entries, double *g) {
  cholmod_factor *l = kept.numeric, shadow = {.x = g};
  memcpy(l->x, entries, l->nzmax * sizeof(double));
  __enzyme_autodiff((void *)by_factor, enzyme_dup, l, &shadow);
}

static double in_threads(const double *x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(3)
  for (int task = 0; task < 2 * LIBRARIES; task++) {
    Solver s;
    double b[N], y[N];
    open_solver(&s, task % LIBRARIES, x, SIDE);
    fill_side(x, N, b), solve_by(&s, b, y);
    sum += weigh(N, y) + task * log_determinant(&s);
    close_solver(&s);
  }
  return sum;
}

DERIVE(refactored)
DERIVE(scaled)
DERIVE(in_threads)

int main(void) {
  open_solver(&kept, CHOLMOD, at_zeros, SIDE);
  int failures = CHECK(refactored, INPUTS, elsewhere) + CHECK(scaled, 1, at_zeros);
  const cholmod_factor *l = kept.numeric;
  double *entries = calloc(l->nzmax, sizeof(double));
  for (int j = 0; j < N; j++)
    memcpy(entries + ((int *)l->p)[j], (double *)l->x + ((int *)l->p)[j],
           ((int *)l->nz)[j] * sizeof(double));
  failures += check((int)l->nzmax, entries, by_entries, entries_gradient, NULL);
  close_solver(&kept), free(entries);
  return failures + CHECK(in_threads, INPUTS, elsewhere) != 0;
}

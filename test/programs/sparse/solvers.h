/* The three libraries behind one interface, for the tests of what they have in common. */
#ifndef SOLVERS_H
#define SOLVERS_H

#include <cholmod.h>
#include <klu.h>
#include <string.h>
#include <umfpack.h>

typedef int Int;
#include "grid.h"

typedef enum { CHOLMOD, UMFPACK, KLU, LIBRARIES } Library;

typedef struct {
  Library library;
  Grid grid;
  void *symbolic, *numeric;
  cholmod_common cholmod;
  klu_common klu;
} Solver;

/* The order decides whether CHOLMOD's factor has roots. */
static inline void factor_by(Solver *s, Library library, Grid a) {
  s->library = library, s->grid = a;
  if (library == CHOLMOD) {
    cholmod_sparse view = {
        a.order, a.order, a.starts[a.order], a.starts,     a.rows,         NULL, a.values,
        NULL,    -1,      CHOLMOD_INT,       CHOLMOD_REAL, CHOLMOD_DOUBLE, 1,    1};
    cholmod_start(&s->cholmod);
    s->cholmod.print = 0;
    s->cholmod.supernodal = CHOLMOD_SIMPLICIAL, s->cholmod.final_ll = a.order % 2;
    s->numeric = cholmod_analyze(&view, &s->cholmod);
    cholmod_factorize(&view, s->numeric, &s->cholmod);
  } else if (library == UMFPACK) {
    umfpack_di_symbolic(a.order, a.order, a.starts, a.rows, a.values, &s->symbolic, NULL, NULL);
    umfpack_di_numeric(a.starts, a.rows, a.values, s->symbolic, &s->numeric, NULL, NULL);
  } else {
    klu_defaults(&s->klu);
    s->klu.tol = 1, s->klu.halt_if_singular = 0;
    s->symbolic = klu_analyze(a.order, a.starts, a.rows, &s->klu);
    s->numeric = klu_factor(a.starts, a.rows, a.values, s->symbolic, &s->klu);
  }
}

static inline void open_solver(Solver *s, Library library, const double *x, int side) {
  factor_by(s, library, make_grid(x, library == CHOLMOD ? SYMMETRIC : REDUCIBLE, side));
}

static inline void solve_by(Solver *s, const double *b, double *y) {
  const Grid a = s->grid;
  if (s->library == CHOLMOD) {
    cholmod_dense view = {a.order,   1,    a.order,      a.order,
                          (void *)b, NULL, CHOLMOD_REAL, CHOLMOD_DOUBLE};
    cholmod_dense *found = cholmod_solve(CHOLMOD_A, s->numeric, &view, &s->cholmod);
    memcpy(y, found->x, a.order * sizeof *y);
    cholmod_free_dense(&found, &s->cholmod);
  } else if (s->library == UMFPACK) {
    umfpack_di_solve(UMFPACK_A, a.starts, a.rows, a.values, y, b, s->numeric, NULL, NULL);
  } else {
    memcpy(y, b, a.order * sizeof *y);
    klu_solve(s->symbolic, s->numeric, a.order, 1, y, &s->klu);
  }
}

static inline double log_determinant(const Solver *s) {
  double sum = 0, exponent;
  if (s->library == UMFPACK) {
    umfpack_di_get_determinant(&sum, &exponent, s->numeric, NULL);
    return log(fabs(sum)) + exponent * log(10);
  }
  const cholmod_factor *l = s->numeric;
  const klu_numeric *lu = s->numeric;
  for (int k = 0; k < s->grid.order; k++)
    sum += s->library == CHOLMOD ? (1 + l->is_ll) * log(((double *)l->x)[((int *)l->p)[k]])
                                 : log(fabs(((double *)lu->Udiag)[k] * lu->Rs[k]));
  return sum;
}

static inline void close_solver(Solver *s) {
  if (s->library == CHOLMOD) {
    cholmod_free_factor((cholmod_factor **)&s->numeric, &s->cholmod), cholmod_finish(&s->cholmod);
  } else if (s->library == UMFPACK) {
    umfpack_di_free_numeric(&s->numeric), umfpack_di_free_symbolic(&s->symbolic);
  } else {
    klu_free_numeric((klu_numeric **)&s->numeric, &s->klu);
    klu_free_symbolic((klu_symbolic **)&s->symbolic, &s->klu);
  }
  free_grid(s->grid);
}

#endif

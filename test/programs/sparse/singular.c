// A program that finds its matrix singular, discards what it has computed, and shifts the matrix.
// flags: -lcholmod -lumfpack -lklu
#include "derive.h"
#include "solvers.h"

enum { SIDE = 3, N = SIDE * SIDE };
static Library library;
static int attempts;

static int is_regular(const Solver *s) {
  double determinant = 1;
  if (library == CHOLMOD)
    return ((cholmod_factor *)s->numeric)->minor == N;
  if (library == UMFPACK)
    umfpack_di_get_determinant(&determinant, NULL, s->numeric, NULL);
  for (int k = 0; library == KLU && k < N; k++)
    if (!(fabs(((double *)((klu_numeric *)s->numeric)->Udiag)[k]) > 1e-9))
      return 0;
  return fabs(determinant) > 1e-9;
}

static double value(const double *x) {
  double sum = NAN;
  for (int shift = 0; !isfinite(sum); shift++) {
    const Grid a = make_grid(x, SYMMETRIC, SIDE);
    for (int j = 0; j < N; j++)
      for (int at = a.starts[j]; at < a.starts[j + 1]; at++)
        if (a.rows[at] % 4 == 0 || j % 4 == 0)
          a.values[at] = a.rows[at] == j ? shift * x[0] : 0;
    Solver s;
    double b[N], y[N];
    factor_by(&s, library, a);
    fill_side(x, N, b), solve_by(&s, b, y);
    if (is_regular(&s))
      sum = weigh(N, y) + log_determinant(&s);
    close_solver(&s), attempts = shift + 1;
  }
  return sum;
}

DERIVE(value)

int main(void) {
  int failures = 0;
  for (library = 0; library < LIBRARIES; library++)
    if (CHECK(value, INPUTS, elsewhere) || attempts != 2)
      failures += printf("in library %d\n", library);
  return failures != 0;
}

// Second derivatives through a solve and a determinant, by each library.
// flags: -lcholmod -lumfpack -lklu
// levels: O0 O2
#include "nested.h"
#include "solvers.h"

/* The larger grid has supernodes of several panels. */
enum { SMALL = 3, LARGE = 50 };
static int side;
static Library library;

static double value(const double *x) {
  Solver s;
  const int n = side * side;
  double *b = calloc(n, 2 * sizeof(double)), *y = b + n;
  open_solver(&s, library, x, side);
  fill_side(x, n, b), solve_by(&s, b, y);
  const double sum = weigh(n, y) + log_determinant(&s);
  close_solver(&s), free(b);
  return sum;
}

DERIVE_TWICE(value)

int main(void) {
  int failures = 0;
  for (library = 0; library < LIBRARIES; library++)
    for (side = SMALL; side <= LARGE; side += LARGE - SMALL)
      if (CHECK_TWICE(value, INPUTS, side == SMALL ? at_zeros : elsewhere))
        failures += printf("in library %d, with side %d\n", library, side);
  return failures != 0;
}

// Second derivatives through a solve and a determinant, by each library.
// flags: -lcholmod -lumfpack -lklu
// levels: O0 O2
#include "nested.h"
#include "solvers.h"

enum { SIDE = 3, N = SIDE * SIDE };
static Library library;

static double value(const double *x) {
  Solver s;
  double b[N], y[N];
  open_solver(&s, library, x, SIDE);
  fill_side(x, N, b), solve_by(&s, b, y);
  const double sum = weigh(N, y) + log_determinant(&s);
  close_solver(&s);
  return sum;
}

DERIVE_TWICE(value)

int main(void) {
  int failures = 0;
  for (library = 0; library < LIBRARIES; library++)
    if (CHECK_TWICE(value, INPUTS, at_zeros) + CHECK_TWICE(value, INPUTS, elsewhere))
      failures += printf("in library %d\n", library);
  return failures != 0;
}

#include "../solvers.h"

// The new factors are likely to take the addresses of the old.
void replace_solver(Solver *s, const double *x, int side) {
  close_solver(s), open_solver(s, s->library, x, side);
}

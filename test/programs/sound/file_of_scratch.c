// Scratch space is filled through one pointer, and written to a file through another.
// may refuse: has left as text or as bytes
#include "check.h"

enum { SIZE = 4 };
typedef struct {
  double *all, *interior;
} Grid;
static double cells[SIZE];
Grid grid;

static double f(const double *x, Grid *scratch) {
  FILE *file = tmpfile();
  double back[SIZE];
  scratch->interior[0] = sin(x[0]), scratch->interior[1] = x[1] * x[2];
  fwrite(scratch->all, sizeof *back, SIZE, file), rewind(file);
  if (fread(back, sizeof *back, SIZE, file) != SIZE)
    abort();
  fclose(file);
  return back[1] * back[2] + x[3];
}

static double value(const double *x) { return f(x, &grid); }

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx, enzyme_const, &grid);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v, enzyme_const, &grid);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  grid = (Grid){cells, cells + 1};
  return check(SIZE, x, value, gradient, tangent);
}

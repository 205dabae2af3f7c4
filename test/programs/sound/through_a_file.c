// Intermediate values are spilled to a temporary file and read back.
// may refuse: has left as text or as bytes
#include "check.h"

enum { SIZE = 4 };

static double f(const double *x) {
  FILE *file = tmpfile();
  double a[SIZE], b[SIZE];
  for (int i = 0; i < SIZE; i++)
    a[i] = sin(x[i]);
  fwrite(a, sizeof *a, SIZE, file), rewind(file);
  if (fread(b, sizeof *b, SIZE, file) != SIZE)
    abort();
  fclose(file);
  return b[0] * b[1] + b[2] * x[3];
}

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, gradient, tangent);
}

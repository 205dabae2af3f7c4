// A function that selects eigenvalues keeps the largest, and the result uses that.
// flags: -llapacke -lopenblas
// may refuse: selects eigenvalues for 'LAPACKE_dgees' may store them
#include "derive.h"
#include <lapacke.h>

static double largest;

static lapack_logical note(const double *real, const double *imaginary) {
  largest = fmax(largest, hypot(*real, *imaginary));
  return *real < 0;
}

static double radius(const double *x) {
  double t[4], real[2], imaginary[2];
  int count;
  memcpy(t, x, sizeof t), largest = 0;
  LAPACKE_dgees(LAPACK_COL_MAJOR, 'N', 'S', note, 2, t, 2, &count, real, imaginary, NULL, 2);
  return largest;
}

DERIVE(radius)

int main(void) {
  const double x[] = {2, 0.3, 0.5, -1};
  return CHECK(radius, 4, x) != 0;
}

// flags: -llapacke -lopenblas
// The solution of gelsd is linear in the right-hand sides, whatever the matrix's shape and rank.
#include "nested.h"
#include <complex.h>
#include <lapacke.h>

enum { MOST = 5, SIDES = 2, SIZE = 2 * MOST * SIDES, COL = LAPACK_COL_MAJOR };
int rows, cols, wanted_rank;

static double complex entry(int i, int j) {
  double complex sum = 0;
  for (int k = 1; k <= wanted_rank; k++)
    sum += cexp(I * k * (i + 0.3)) * cexp(I * k * (1.7 * j + 1));
  return sum;
}

static double real_fit(const double *x) {
  double a[MOST * MOST], b[MOST * SIDES], s[MOST], sum = 0;
  int rank;
  for (int i = 0; i < rows * cols; i++)
    a[i] = wanted_rank * (1 + i % rows) * (2 + i / rows) + (wanted_rank == 2);
  memcpy(b, x, sizeof b);
  LAPACKE_dgelsd(COL, rows, cols, SIDES, a, rows, b, MOST, s, 1e-10, &rank);
  for (int i = 0; i < cols; i++)
    sum += (i + 1) * b[i] * b[MOST + i];
  return rank == wanted_rank ? sum + x[0] * x[0] : NAN;
}

static double complex_fit(const double *x) {
  double complex a[MOST * MOST], b[MOST * SIDES];
  double s[MOST], sum = 0;
  int rank;
  for (int i = 0; i < rows * cols; i++)
    a[i] = entry(i % rows, i / rows);
  memcpy(b, x, sizeof b);
  LAPACKE_zgelsd(COL, rows, cols, SIDES, a, rows, b, MOST, s, 1e-10, &rank);
  for (int i = 0; i < cols; i++)
    sum += (i + 1) * creal(b[i]) + cimag(b[i]) * cimag(b[MOST + i]);
  return rank == wanted_rank ? sum + x[0] : NAN;
}

DERIVE_TWICE(real_fit)
DERIVE(complex_fit)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  int failures = 0;
  for (rows = 3; rows <= MOST; rows++)
    for (cols = 3; cols <= MOST; cols++)
      for (wanted_rank = 0; wanted_rank < 3; wanted_rank++)
        failures += CHECK_TWICE(real_fit, SIZE, x) + CHECK(complex_fit, SIZE, x);
  return failures != 0;
}

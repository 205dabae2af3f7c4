// Fitting a Morse potential to forces: the loss calls reverse mode, and is itself differentiated.
#include "check.h"

enum { ATOMS = 5, COORDINATES = 3 * ATOMS, DEPTH = COORDINATES, WIDTH, BOND, SIZE };

static double reference[COORDINATES];

static double separation(const double *x, int i, int j) {
  double r2 = 0;
  for (int d = 0; d < 3; d++)
    r2 += pow(x[3 * i + d] - x[3 * j + d], 2);
  return sqrt(r2);
}

static double energy(const double *x) {
  double *decay = malloc(ATOMS * ATOMS * sizeof *decay), sum = 0;
  int pairs = 0;
  for (int i = 0; i < ATOMS; i++)
    for (int j = 0; j < i; j++)
      decay[pairs++] = exp(-x[WIDTH] * (separation(x, i, j) - x[BOND]));
  for (int p = 0; p < pairs; p++)
    sum += x[DEPTH] * decay[p] * (decay[p] - 2);
  free(decay);
  return sum;
}

static double mismatch(const double *slope) {
  double sum = 0;
  for (int k = 0; k < COORDINATES; k++)
    sum += pow(-slope[k] - reference[k], 2);
  return sum;
}

static double loss(const double *x) {
  double slope[SIZE] = {0};
  __enzyme_autodiff((void *)energy, enzyme_dup, x, slope);
  return mismatch(slope);
}

/* The same loss, with the forces derived by hand. */
static double value(const double *x) {
  double slope[COORDINATES] = {0};
  for (int i = 0; i < ATOMS; i++)
    for (int j = 0; j < ATOMS; j++) {
      if (i == j)
        continue;
      const double r = separation(x, i, j), decay = exp(-x[WIDTH] * (r - x[BOND]));
      const double pull = 2 * x[DEPTH] * x[WIDTH] * decay * (1 - decay) / r;
      for (int d = 0; d < 3; d++)
        slope[3 * i + d] += pull * (x[3 * i + d] - x[3 * j + d]);
    }
  return mismatch(slope);
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)loss, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)loss, enzyme_dup, x, v);
}

int main(void) {
  double x[SIZE] = {[DEPTH] = 0.8, [WIDTH] = 1.3, [BOND] = 1.1};
  check_fill(COORDINATES, x);
  check_fill(COORDINATES, reference);
  return check(SIZE, x, value, gradient, tangent) != 0;
}

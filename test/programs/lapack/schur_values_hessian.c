// The squares of the eigenvalues of A - I sum to tr((A - I)^2), whose Hessian takes V to 2 V'. Where
// eigenvalues are repeated that is right or NaN, also if no diagonal entry moves and no seed with it.
// flags: -llapacke -lopenblas
// levels: O2
#include "check.h"
#include <lapacke.h>

enum { N = 3, SIZE = N * N };

static double squares(const double *x) {
  double a[SIZE], z[SIZE], real[N], imaginary[N], sum = 0;
  int count;
  memcpy(a, x, sizeof a);
  LAPACKE_dgees(LAPACK_COL_MAJOR, 'V', 'N', NULL, N, a, N, &count, real, imaginary, z, N);
  for (int i = 0; i < N; i++)
    sum += (real[i] - 1) * (real[i] - 1) - imaginary[i] * imaginary[i];
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)squares, enzyme_dup, x, g);
}

/* Counts the wrong entries of the product with the unit matrix at `row` and `column`. */
static int count_wrong(const double *x, int row, int column, int may_be_nan) {
  double v[SIZE] = {0}, g[SIZE] = {0}, product[SIZE] = {0};
  int wrong = 0;
  v[row + N * column] = 1;
  __enzyme_fwddiff((void *)gradient, enzyme_dup, x, v, enzyme_dup, g, product);
  for (int k = 0; k < SIZE; k++)
    wrong +=
        isnan(product[k]) ? !may_be_nan : fabs(product[k] - 2 * (k == column + N * row)) > 1e-12;
  if (wrong)
    printf("%d wrong entries along (%d, %d)\n", wrong, row, column);
  return wrong;
}

int main(void) {
  const double identity[SIZE] = {1, 0, 0, 0, 1, 0, 0, 0, 1},
               apart[SIZE] = {1, 0, 0, 0, 2, 0, 0, 0, 3};
  int wrong = 0;
  for (int k = 0; k < SIZE; k++)
    wrong += count_wrong(identity, k % N, k / N, 1) + count_wrong(apart, k % N, k / N, 0);
  return wrong != 0;
}

// flags: -llapacke -lopenblas
// Low-rank matrix completion with a nuclear norm: thin SVD, tall and wide, by row-major LAPACKE.
#include "check.h"
#include <lapacke.h>

enum { LONG = 7, SHORT = 4, RANK = 2, SIZE = LONG * SHORT };

static double ratings[SIZE];
static int rows, cols;

static double completion_loss(const double *x, const double *seen, int m, int n) {
  const int k = m < n ? m : n, lda = n + 2;
  double *a = calloc(m * lda, sizeof *a), *s = malloc(k * sizeof *s);
  double *u = malloc(m * k * sizeof *u), *vt = malloc(k * n * sizeof *vt), loss = 0;
  for (int i = 0; i < m; i++)
    memcpy(a + i * lda, x + i * n, n * sizeof *a);
  if (LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'S', m, n, a, lda, s, u, k, vt, n) != 0)
    abort();
  for (int r = 0; r < k; r++)
    loss += 0.3 * s[r];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      if (seen[i * n + j] == 0)
        continue;
      double predicted = 0;
      for (int r = 0; r < RANK; r++)
        predicted += u[i * k + r] * s[r] * vt[r * n + j];
      loss += 0.5 * pow(predicted - seen[i * n + j], 2);
    }
  free(a), free(s), free(u), free(vt);
  return loss;
}

static double value(const double *x) { return completion_loss(x, ratings, rows, cols); }

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)completion_loss, enzyme_dup, x, g, enzyme_const, ratings, enzyme_const,
                    rows, enzyme_const, cols);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)completion_loss, enzyme_dup, x, v, enzyme_const, ratings,
                          enzyme_const, rows, enzyme_const, cols);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  for (int i = 0; i < SIZE; i++)
    ratings[i] = i % 3 ? check_random() : 0;
  rows = LONG, cols = SHORT;
  int failures = check(SIZE, x, value, gradient, tangent);
  rows = SHORT, cols = LONG;
  failures += check(SIZE, x, value, gradient, tangent);
  return failures != 0;
}

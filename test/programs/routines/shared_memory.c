// flags: -llapacke -lopenblas
// Operands that share memory: with each other, or with pivots.
#include "derive.h"
#include <cblas.h>
#include <lapacke.h>

enum { N = 4, SIZE = N * N + N, COL = LAPACK_COL_MAJOR };

static double weighed(const double *a) {
  double sum = 0;
  for (int i = 0; i < SIZE; i++)
    sum += sin(a[i] + i);
  return sum;
}

static double overlapping(const double *x) {
  double a[SIZE];
  memcpy(a, x, sizeof a);
  // Mirrors a triangle, where both vectors start on the diagonal.
  for (int j = 0; j < N; j++)
    cblas_dcopy(N - j, a + j * (N + 1), 1, a + j * (N + 1), N);
  cblas_dcopy(SIZE - 1, a + 1, 1, a, 1);
  cblas_daxpby(N, x[0], a, 1, x[1], a, 1);
  LAPACKE_dlacpy_work(COL, 'A', 2, N, a, N, a, 2);
  cblas_domatcopy(CblasColMajor, CblasNoTrans, N, 2, x[2], a, N, a, N);
  return weighed(a);
}

static double pivots_among_floats(const double *x) {
  double a[SIZE], *work = malloc(N * sizeof *work);
  memcpy(a, x, sizeof a);
  LAPACKE_dgesv(COL, N, 1, a, N, (int *)work, a + N * N, N);
  cblas_dcopy(N - 1, x, 1, work + 1, 1);
  const double result = weighed(a) + cblas_dnrm2(N - 1, work + 1, 1);
  free(work);
  return result;
}

DERIVE(overlapping)
DERIVE(pivots_among_floats)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  for (int j = 0; j < N; j++)
    x[j * N + (j + 1) % N] += 3;
  return CHECK(overlapping, SIZE, x) + CHECK(pivots_among_floats, SIZE, x) != 0;
}

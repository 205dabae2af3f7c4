// flags: -lopenblas
// Log-Euclidean distance of two covariances: dsyevd reads one triangle and overwrites both.
#include "check.h"
#include <cblas.h>

enum { N = 5, SIZE = 2 * N * N };
void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *,
             const int *, int *, const int *, int *, size_t, size_t);

static void matrix_log(const char *uplo, int n, const double *a, double *result) {
  double *vectors = malloc((2 * n * n + n) * sizeof *vectors), wanted;
  double *scaled = vectors + n * n, *values = scaled + n * n;
  int lwork = -1, liwork = -1, iwanted, info;
  memcpy(vectors, a, n * n * sizeof *a);
  dsyevd_("V", uplo, &n, vectors, &n, values, &wanted, &lwork, &iwanted, &liwork, &info, 1, 1);
  lwork = (int)wanted, liwork = iwanted;
  double *work = malloc(lwork * sizeof *work);
  int *iwork = malloc(liwork * sizeof *iwork);
  dsyevd_("V", uplo, &n, vectors, &n, values, work, &lwork, iwork, &liwork, &info, 1, 1);
  if (info != 0)
    abort();
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      scaled[i + j * n] = vectors[i + j * n] * log(values[j]);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, scaled, n, vectors, n, 0, result,
              n);
  free(vectors), free(work), free(iwork);
}

static double distance(const double *x) {
  double first[N * N], second[N * N];
  matrix_log("U", N, x, first);
  matrix_log("L", N, x + N * N, second);
  cblas_daxpy(N * N, -1, second, 1, first, 1);
  return cblas_dnrm2(N * N, first, 1);
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)distance, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)distance, enzyme_dup, x, v);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  for (int i = 0; i < N; i++)
    x[i + i * N] += 4 + i, x[N * N + i + i * N] += 9 - i;
  return check(SIZE, x, distance, gradient, tangent) != 0;
}

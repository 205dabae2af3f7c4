// The stationary variance of a diffusion by a Schur form and trsyl. Two rates start equal, where the
// Schur vectors have no derivative but the variance has.
// flags: -llapacke -lopenblas
#include "check.h"
#include <cblas.h>
#include <lapacke.h>

enum { N = 3 };

static void product(int left, int right, const double *a, const double *b, double *c) {
  cblas_dgemm(CblasColMajor, left ? CblasTrans : CblasNoTrans, right ? CblasTrans : CblasNoTrans, N,
              N, N, 1, a, N, b, N, 0, c, N);
}

static double value(const double *x) {
  const double noise[N * N] = {-2, -0.5, -0.1, -0.5, -1, -0.3, -0.1, -0.3, -1.5};
  double t[N * N], z[N * N], real[N], imaginary[N], work[N * N], y[N * N], scale, sum = 0;
  int sorted;
  memcpy(t, x, sizeof t);
  LAPACKE_dgees(LAPACK_COL_MAJOR, 'V', 'N', NULL, N, t, N, &sorted, real, imaginary, z, N);
  product(1, 0, z, noise, work), product(0, 0, work, z, y);
  LAPACKE_dtrsyl(LAPACK_COL_MAJOR, 'N', 'T', 1, N, N, t, N, t, N, y, N, &scale);
  product(0, 0, z, y, work), product(0, 1, work, z, y);
  for (int i = 0; i < N * N; i++)
    sum += (i + 1) * y[i] / scale;
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main(void) {
  const double x[] = {-1, 0, 0, 0, -1, 0, 0, 0, -0.4};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}

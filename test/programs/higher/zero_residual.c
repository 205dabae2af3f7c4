// flags: -lopenblas
// The Hessian at a perfect fit: every adjoint is exactly zero there, but its tangent is not.
#include "check.h"
#include <cblas.h>

enum { N = 2, SIZE = N * N + N + 1 };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

/* |L^-1 b + alpha L e - target|^2, for the Cholesky factor L of the matrix in x. */
static double misfit(const double *x) {
  static const double e[N] = {1, 1}, target[N] = {1, 2};
  const int n = N;
  double l[N * N] = {x[0], x[1], 0, x[3]}, r[N] = {x[4], x[5]};
  int info;
  dpotrf_("L", &n, l, &n, &info, 1);
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, N, l, N, r, 1);
  cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, x[6], l, N, e, 1, 1, r, 1);
  cblas_daxpy(N, -1, target, 1, r, 1);
  return cblas_ddot(N, r, 1, r, 1);
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)misfit, enzyme_dup, x, g);
}

int main(void) {
  /* L = (2, 0; 1, 4) and b = L (1, 2), with alpha = 0: each step is exact, and the residual is 0. */
  const double x[SIZE] = {4, 2, 0, 17, 2, 9, 0}, h = 1e-4;
  if (check_within("value", misfit(x), 0))
    return 1;
  double v[SIZE], want[SIZE], sides[2][SIZE], g[SIZE] = {0}, got[SIZE] = {0};
  check_fill(SIZE, v);
  for (int side = 0; side < 2; side++) {
    double moved[SIZE];
    for (int i = 0; i < SIZE; i++)
      moved[i] = x[i] + (side ? h : -h) * v[i];
    check_differences(misfit, SIZE, moved, 1e-3, sides[side]);
  }
  for (int i = 0; i < SIZE; i++)
    want[i] = (sides[1][i] - sides[0][i]) / (2 * h);
  __enzyme_fwddiff((void *)gradient, enzyme_dup, x, v, enzyme_dup, g, got);
  return check_within("forward over reverse", check_distance(SIZE, got, want), 1e-5);
}

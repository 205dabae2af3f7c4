// flags: -lopenblas
// Variable projection of decay curves by dgels: a workspace query, residuals read from B's tail.
#include "check.h"

enum { M = 16, RATES = 3, N = RATES + 1, CURVES = 2, DATA = RATES, SIZE = DATA + M * CURVES };
void dgels_(const char *, const int *, const int *, const int *, double *, const int *, double *,
            const int *, double *, const int *, int *, size_t);

static int least_squares(int m, int n, int nrhs, double *a, double *b) {
  int lwork = -1, info;
  double wanted;
  dgels_("N", &m, &n, &nrhs, a, &m, b, &m, &wanted, &lwork, &info, 1);
  lwork = (int)wanted;
  double *work = malloc(lwork * sizeof *work);
  dgels_("N", &m, &n, &nrhs, a, &m, b, &m, work, &lwork, &info, 1);
  free(work);
  return info;
}

static double projected_misfit(const double *x) {
  double basis[M * N], b[M * CURVES], misfit = 0;
  for (int i = 0; i < M; i++) {
    for (int k = 0; k < RATES; k++)
      basis[i + k * M] = exp(-exp(x[k]) * 0.3 * i);
    basis[i + RATES * M] = 1;
  }
  memcpy(b, x + DATA, sizeof b);
  if (least_squares(M, N, CURVES, basis, b) != 0)
    return NAN;
  for (int c = 0; c < CURVES; c++) {
    for (int k = 0; k < N; k++)
      misfit += 0.01 * b[k + c * M] * b[k + c * M];
    for (int i = N; i < M; i++)
      misfit += b[i + c * M] * b[i + c * M];
  }
  return misfit;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)projected_misfit, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)projected_misfit, enzyme_dup, x, v);
}

int main(void) {
  double x[SIZE] = {-1, 0.3, 1.6};
  for (int c = 0; c < CURVES; c++)
    for (int i = 0; i < M; i++)
      x[DATA + i + c * M] = 2 * exp(-0.2 * i) + (c + 1) * exp(-0.9 * i) + 0.1 * check_random();
  return check(SIZE, x, projected_misfit, gradient, tangent) != 0;
}

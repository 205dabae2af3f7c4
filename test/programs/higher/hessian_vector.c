// flags: -lopenblas
// Hessian-vector product of a Gaussian likelihood: forward over reverse through dpotrf and dtrsm.
#include "check.h"
#include <cblas.h>

enum { N = 4, K = 3, B = N * N, SIZE = B + N * K };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dpotrs_(const char *, const int *, const int *, const double *, const int *, double *,
             const int *, int *, size_t);

static const int n = N;
static double direction[SIZE];

/* (K log det A + tr B' A^-1 B) / 2, with A in the lower triangle. */
static double objective(const double *x) {
  double l[N * N], w[N * K], sum = 0;
  int info;
  memcpy(l, x, sizeof l), memcpy(w, x + B, sizeof w);
  dpotrf_("L", &n, l, &n, &info, 1);
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, N, K, 1, l, N, w,
              N);
  for (int i = 0; i < N; i++)
    sum += K * log(l[i + i * N]);
  return sum + 0.5 * cblas_ddot(N * K, w, 1, w, 1);
}

/* Its slope along `direction` by hand: with Z = A^-1 B, tr((K A^-1 - Z Z') dA) / 2 + tr(Z' dB). */
static double value(const double *x) {
  const int columns = N + K;
  double l[N * N], solved[SIZE] = {0}, *z = solved + B;
  int info;
  memcpy(l, x, sizeof l), memcpy(z, x + B, N * K * sizeof *z);
  for (int i = 0; i < N; i++)
    solved[i + i * N] = K;
  dpotrf_("L", &n, l, &n, &info, 1);
  dpotrs_("L", &n, &columns, l, &n, solved, &n, &info, 1);
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, N, K, -1, z, N, 1, solved, N);
  double slope = cblas_ddot(N * K, z, 1, direction + B, 1);
  for (int j = 0; j < N; j++)
    for (int i = j; i < N; i++)
      slope += (i == j ? 0.5 : 1) * solved[i + j * N] * direction[i + j * N];
  return slope;
}

static void first_derivative(const double *x, double *g) {
  __enzyme_autodiff((void *)objective, enzyme_dup, x, g);
}

/* `product` arrives zeroed. */
static void hessian_times(const double *x, const double *v, double *product) {
  double g[SIZE] = {0};
  __enzyme_fwddiff((void *)first_derivative, enzyme_dup, x, v, enzyme_dup, g, product);
}

static void gradient(const double *x, double *g) { hessian_times(x, direction, g); }

static double tangent(const double *x, const double *v) {
  double product[SIZE] = {0};
  hessian_times(x, v, product);
  return cblas_ddot(SIZE, direction, 1, product, 1);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  check_fill(SIZE, direction);
  for (int i = 0; i < N; i++)
    x[i + i * N] += 4;
  return check(SIZE, x, value, gradient, tangent) != 0;
}

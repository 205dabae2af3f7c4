// flags: -lopenblas
// Leading Lyapunov exponents of a recurrent map: dgeqrf and dorgqr on a tall matrix at each step.
#include "check.h"
#include <cblas.h>

enum { N = 6, K = 3, STEPS = 12, LWORK = 64 * K, STATE = N * N, SIZE = STATE + N };
void dgeqrf_(const int *, const int *, double *, const int *, double *, double *, const int *,
             int *);
void dorgqr_(const int *, const int *, const int *, double *, const int *, const double *, double *,
             const int *, int *);

static const double weights[K + 1] = {1, -0.6, 0.3, 0.2};

/* Writes K exponents, then the share of the first unit in the final subspace. */
static void spectrum(const double *x, double *out) {
  const int n = N, k = K, lwork = LWORK;
  double h[N], drive[N], q[N * K] = {0}, z[N * K], tau[K], work[LWORK];
  int info;
  memcpy(h, x + STATE, sizeof h);
  for (int j = 0; j < K; j++)
    q[j + j * N] = 1, out[j] = 0;
  for (int t = 0; t < STEPS; t++) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, 1, x, N, h, 1, 0, drive, 1);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, K, N, 0.3, x, N, q, N, 0, z, N);
    for (int i = 0; i < N; i++) {
      const double rate = tanh(drive[i]);
      h[i] = 0.7 * h[i] + 0.3 * rate;
      for (int j = 0; j < K; j++)
        q[i + j * N] = 0.7 * q[i + j * N] + (1 - rate * rate) * z[i + j * N];
    }
    dgeqrf_(&n, &k, q, &n, tau, work, &lwork, &info);
    for (int j = 0; j < K; j++)
      out[j] += log(fabs(q[j + j * N])) / STEPS;
    dorgqr_(&n, &k, &k, q, &n, tau, work, &lwork, &info);
  }
  out[K] = cblas_ddot(K, q, N, q, N);
}

static double value(const double *x) {
  double out[K + 1];
  spectrum(x, out);
  return cblas_ddot(K + 1, weights, 1, out, 1);
}

static void gradient(const double *x, double *g) {
  double out[K + 1], seed[K + 1];
  memcpy(seed, weights, sizeof seed);
  __enzyme_autodiff((void *)spectrum, enzyme_dup, x, g, enzyme_dup, out, seed);
}

static double tangent(const double *x, const double *v) {
  double out[K + 1], dout[K + 1] = {0};
  __enzyme_fwddiff((void *)spectrum, enzyme_dup, x, v, enzyme_dup, out, dout);
  return cblas_ddot(K + 1, weights, 1, dout, 1);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  return check(SIZE, x, value, gradient, tangent) != 0;
}

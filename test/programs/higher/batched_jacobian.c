// flags: -lopenblas
// Deflections of a linear system, three derivatives at a time: enzyme_width through BLAS calls.
#include "check.h"
#include <cblas.h>

enum { N = 5, WIDTH = 3, LOAD = N * N, SIZE = LOAD + N };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

static const double weights[WIDTH] = {1, -0.7, 0.4};

static void readings(const double *x, double *out) {
  const int n = N;
  double *k = calloc(N * N, sizeof *k), u[N];
  int info;
  for (int i = 0; i < N; i++)
    k[i + i * N] = 1, u[i] = sin(x[LOAD + i]);
  cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, N, N, 1, x, N, 1, k, N);
  dpotrf_("U", &n, k, &n, &info, 1);
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, N, k, N, u, 1);
  out[0] = cblas_ddot(N, u, 1, u, 1);
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, N, k, N, u, 1);
  out[1] = cblas_dnrm2(N, u, 1);
  out[2] = u[0] * tanh(u[N - 1]);
  free(k);
}

static double value(const double *x) {
  double out[WIDTH];
  readings(x, out);
  return cblas_ddot(WIDTH, weights, 1, out, 1);
}

/* One sweep gives the three rows of the Jacobian. */
static void gradient(const double *x, double *g) {
  double out[WIDTH], seed[WIDTH][WIDTH] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, row[WIDTH][SIZE] = {0};
  __enzyme_autodiff((void *)readings, enzyme_width, WIDTH, enzyme_dup, x, row[0], row[1], row[2],
                    enzyme_dupnoneed, out, seed[0], seed[1], seed[2]);
  for (int lane = 0; lane < WIDTH; lane++)
    cblas_daxpy(SIZE, weights[lane], row[lane], 1, g, 1);
}

/* Each lane carries a third of v's entries, scaled so that lanes cannot be mixed up unnoticed. */
static double tangent(const double *x, const double *v) {
  double out[WIDTH], dout[WIDTH][WIDTH] = {0}, part[WIDTH][SIZE] = {0}, slope = 0;
  for (int i = 0; i < SIZE; i++)
    part[i % WIDTH][i] = (1 + i % WIDTH) * v[i];
  __enzyme_fwddiff((void *)readings, enzyme_width, WIDTH, enzyme_dup, x, part[0], part[1], part[2],
                   enzyme_dupnoneed, out, dout[0], dout[1], dout[2]);
  for (int lane = 0; lane < WIDTH; lane++)
    slope += cblas_ddot(WIDTH, weights, 1, dout[lane], 1) / (1 + lane);
  return slope;
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  return check(SIZE, x, value, gradient, tangent) != 0;
}

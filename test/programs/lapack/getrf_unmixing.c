// flags: -lopenblas
// Likelihood of a source-separation model: one pivoted LU serves log|det| and solves both ways.
#include "check.h"

enum { N = 6, SAMPLES = 9, OFFSET = N * N, SIZE = OFFSET + N };
void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);

static double recordings[N * SAMPLES];

static double negative_log_likelihood(const double *x, const double *data, int samples) {
  const int n = N, one = 1;
  double *lu = malloc(N * N * sizeof *lu), *sources = malloc(N * samples * sizeof *sources);
  int *pivots = malloc(N * sizeof *pivots), info;
  memcpy(lu, x, N * N * sizeof *lu);
  dgetrf_(&n, &n, lu, &n, pivots, &info);
  double total = 0;
  for (int i = 0; i < N; i++)
    total += samples * log(fabs(lu[i + i * N]));

  for (int i = 0; i < N * samples; i++)
    sources[i] = data[i] - x[OFFSET + i % N];
  dgetrs_("N", &n, &samples, lu, &n, pivots, sources, &n, &info, 1);
  for (int i = 0; i < N * samples; i++)
    total += log(cosh(sources[i]));

  /* Penalise the noise that the first source's filter, a row of the inverse, lets through. */
  double filter[N] = {1};
  dgetrs_("T", &n, &one, lu, &n, pivots, filter, &n, &info, 1);
  for (int i = 0; i < N; i++)
    total += (i + 1) * filter[i] * filter[i];
  free(lu), free(sources), free(pivots);
  return total;
}

static double value(const double *x) { return negative_log_likelihood(x, recordings, SAMPLES); }

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)negative_log_likelihood, enzyme_dup, x, g, enzyme_const, recordings,
                    enzyme_const, SAMPLES);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)negative_log_likelihood, enzyme_dup, x, v, enzyme_const,
                          recordings, enzyme_const, SAMPLES);
}

int main(void) {
  const int loudest[N] = {3, 5, 0, 4, 2, 1};
  double x[SIZE];
  check_fill(SIZE, x);
  check_fill(N * SAMPLES, recordings);
  for (int j = 0; j < N; j++)
    x[loudest[j] + j * N] += j % 2 ? -3 : 3;
  return check(SIZE, x, value, gradient, tangent) != 0;
}

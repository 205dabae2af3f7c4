/* Workloads over OpenMP threads. See measure.h; OMP_NUM_THREADS gives the number of threads. */
#include "measure.h"

#include <cblas.h>

void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

enum { OBSERVATIONS = 1 << 16 };
static double observed[OBSERVATIONS];
static int partner[OBSERVATIONS];

/* A Gaussian mixture of 7 parts in n dimensions. Every thread reads every parameter. */
static double mixture(const double *x, int n) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < OBSERVATIONS - n; i++) {
    double density = 0;
    for (int k = 0; k < 7; k++) {
      double distance = 0;
      for (int d = 0; d < n; d++) {
        const double gap = (observed[i + d] - x[k * n + d]) * (1 + x[7 * n + d]);
        distance += gap * gap;
      }
      density += exp(x[8 * n + k] - distance / 2);
    }
    total += log(density);
  }
  return total;
}

/* Subjects with a covariance each, made from one shared matrix: BLAS adjoints meet in it. */
static double subjects(const double *x, int n) {
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
    double *v = malloc((size_t)(n + 1) * n * sizeof *v), *r = v + (size_t)n * n;
#pragma omp for schedule(dynamic)
    for (int s = 0; s < 200; s++) {
      int info;
      cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, x, n, 0, v, n);
      for (int i = 0; i < n; i++)
        v[i * n + i] += 2 + observed[s + i], r[i] = observed[s * n + i] - x[n * n + i];
      dpotrf_("L", &n, v, &n, &info, 1);
      cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, v, n, r, 1);
      total += cblas_ddot(n, r, 1, r, 1);
      for (int i = 0; i < n; i++)
        total += 2 * log(v[i * n + i]);
    }
    free(v);
  }
  return total;
}

/* Two-way fixed effects in a logit: each observation reads two of n parameters at random. */
static double effects(const double *x, int n) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 8 * OBSERVATIONS; i++) {
    const int own = partner[i % OBSERVATIONS], other = partner[i / 8];
    total += log1p(exp(observed[i % OBSERVATIONS] * (x[own % n] - x[other % n])));
  }
  return total;
}

/* Steps of a reaction and diffusion on n cells, in one region with a barrier after each. */
static double diffusion(const double *x, int n) {
  double *both = malloc(2 * (size_t)n * sizeof *both), total = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < n; i++)
      both[i] = both[n + i] = x[i];
    for (int step = 0; step < 40; step++) {
      const double *u = both + (size_t)(step % 2) * n;
      double *next = both + (size_t)(1 - step % 2) * n;
#pragma omp for
      for (int i = 1; i < n - 1; i++)
        next[i] = u[i] + 0.2 * (u[i - 1] - 2 * u[i] + u[i + 1]) + 0.01 * sin(u[i]);
    }
#pragma omp for reduction(+ : total)
    for (int i = 0; i < n; i++)
      total += both[i] * both[i];
  }
  free(both);
  return total;
}

/* A histogram that the threads fill with atomic sums. */
static double histogram(const double *x, int n) {
  double *bins = calloc(n, sizeof *bins), total = 0;
#pragma omp parallel for
  for (int i = 0; i < 8 * OBSERVATIONS; i++) {
    const double weight = exp(sin(x[i % 16] * observed[i % OBSERVATIONS]));
#pragma omp atomic
    bins[partner[i % OBSERVATIONS] % n] += weight;
  }
  for (int i = 0; i < n; i++)
    total += sin(bins[i] / 100);
  free(bins);
  return total;
}

/* With -DHESSIAN, a tangent is taken from a product with the Hessian, and so has its cost. */
#ifdef HESSIAN
static double results[2][1 << 15];
#undef DERIVE
#define DERIVE(f)                                                                                  \
  static void f##_gradient(const double *x, double *g, int n) {                                    \
    __enzyme_autodiff((void *)f, enzyme_dup, x, g, enzyme_const, n);                               \
  }                                                                                                \
  static double f##_tangent(const double *x, const double *v, int n) {                             \
    memset(results, 0, sizeof results);                                                            \
    __enzyme_fwddiff((void *)f##_gradient, x, v, results[0], results[1], n);                       \
    double along = 0;                                                                              \
    for (size_t i = 0; i < sizeof *results / sizeof(double); i++)                                  \
      along += results[0][i] ? results[0][i] * v[i] : 0;                                           \
    return along;                                                                                  \
  }
#endif

DERIVE(mixture)
DERIVE(subjects)
DERIVE(effects)
DERIVE(diffusion)
DERIVE(histogram)

int main(int argc, char **argv) {
  check_fill(OBSERVATIONS, observed);
  for (int i = 0; i < OBSERVATIONS; i++)
    partner[i] = (int)((check_random() + 1) * (1 << 20));
  const Workload table[] = {
      {"mixture", 16, 0, 9, 0, MODES(mixture)},
      {"subjects", 64, 1, 1, 0, MODES(subjects)},
      {"effects", 20000, 0, 1, 0, MODES(effects)},
      {"diffusion", 30000, 0, 1, 0, MODES(diffusion)},
      {"histogram", 20000, 0, 1, 0, MODES(histogram)},
  };
  return measure_named(table, sizeof table / sizeof *table, argc, argv);
}

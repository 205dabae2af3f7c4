// flags: -fopenmp
// Gaussian-mixture likelihood as an OpenMP reduction: shared reads turn into racing adjoint sums.
#include "check.h"

enum { POINTS = 1001, DIM = 2, PARTS = 3, LOG_WIDTH = DIM, LOGIT, EACH, SIZE = PARTS * EACH };

static double samples[POINTS * DIM];

static double mean_log_likelihood(const double *x, const double *points, int count) {
  double weight[PARTS], norm = 0, total = 0;
  for (int k = 0; k < PARTS; k++)
    norm += weight[k] = exp(x[k * EACH + LOGIT]);

#pragma omp parallel for num_threads(4) reduction(+ : total)
  for (int i = 0; i < count; i++) {
    double density = 0;
    for (int k = 0; k < PARTS; k++) {
      const double *part = x + k * EACH;
      const double precision = exp(-2 * part[LOG_WIDTH]);
      double r2 = 0;
      for (int d = 0; d < DIM; d++)
        r2 += pow(points[i * DIM + d] - part[d], 2);
      density += weight[k] / norm * precision / (2 * M_PI) * exp(-0.5 * precision * r2);
    }
    total += log(density);
  }
  return total / count;
}

static double value(const double *x) { return mean_log_likelihood(x, samples, POINTS); }

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)mean_log_likelihood, enzyme_dup, x, g, enzyme_const, samples,
                    enzyme_const, POINTS);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)mean_log_likelihood, enzyme_dup, x, v, enzyme_const, samples,
                          enzyme_const, POINTS);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  check_fill(POINTS * DIM, samples);
  return check(SIZE, x, value, gradient, tangent) != 0;
}

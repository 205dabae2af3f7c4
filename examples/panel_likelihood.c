// Fits a logit with random effects to a panel of households. The likelihood is a sum over
// households, which OpenMP shares among threads, and so is its gradient.
//
//   P(y[h][t] = 1) = logistic(z[h][t] . beta + sigma e[h]),    e[h] standard normal
//
//   clang-22 -O2 -fopenmp -fpass-plugin=Ligase.so panel_likelihood.c -lopenblas -lm
#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { HOUSEHOLDS = 3000, YEARS = 8, SLOPES = 3, SIGMA = SLOPES, PARAMETERS, NODES = 17 };

extern int enzyme_const, enzyme_dup;
void __enzyme_autodiff(void *, ...);

typedef struct {
  double z[YEARS][SLOPES], sign[YEARS];
} Household;

static Household panel[HOUSEHOLDS];

/* The mean of minus the log-likelihood. The effect is integrated out by the trapezoidal rule. */
static double loss(const double *theta, const Household *households) {
  double total = 0;
#pragma omp parallel for reduction(+ : total) schedule(guided)
  for (int h = 0; h < HOUSEHOLDS; h++) {
    double index[YEARS], likelihood = 0;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, YEARS, SLOPES, 1, households[h].z[0], SLOPES, theta, 1,
                0, index, 1);
    for (int node = 0; node < NODES; node++) {
      const double effect = 0.5 * node - 4;
      double weight = 0.5 * exp(-effect * effect / 2) / sqrt(2 * M_PI);
      for (int t = 0; t < YEARS; t++)
        weight /= 1 + exp(-households[h].sign[t] * (index[t] + theta[SIGMA] * effect));
      likelihood += weight;
    }
    total -= log(likelihood);
  }
  return total / HOUSEHOLDS;
}

static void gradient(const double *theta, double *slope) {
  for (int i = 0; i < PARAMETERS; i++)
    slope[i] = 0;
  __enzyme_autodiff((void *)loss, enzyme_dup, theta, slope, enzyme_const, panel);
}

static double normal(void) { return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()); }

static void simulate(const double *theta) {
  srand48(1);
  for (Household *each = panel; each < panel + HOUSEHOLDS; each++) {
    const double effect = theta[SIGMA] * normal();
    for (int t = 0; t < YEARS; t++) {
      for (int k = 0; k < SLOPES; k++)
        each->z[t][k] = normal();
      const double index = cblas_ddot(SLOPES, each->z[t], 1, theta, 1) + effect;
      each->sign[t] = drand48() * (1 + exp(-index)) < 1 ? 1 : -1;
    }
  }
}

/* The largest gap between the gradient and central differences. */
static double error_at(double *theta) {
  double slope[PARAMETERS], worst = 0;
  gradient(theta, slope);
  for (int i = 0; i < PARAMETERS; i++) {
    const double at = theta[i], step = 1e-5;
    theta[i] = at + step;
    const double ahead = loss(theta, panel);
    theta[i] = at - step;
    worst = fmax(worst, fabs((ahead - loss(theta, panel)) / (2 * step) - slope[i]));
    theta[i] = at;
  }
  return worst;
}

int main(void) {
  const double truth[PARAMETERS] = {1, -0.5, 0.25, 0.8};
  double theta[PARAMETERS] = {0, 0, 0, 0.5}, slope[PARAMETERS];
  simulate(truth);
  const double error = error_at(theta);
  printf("On %d threads, against central differences: error %.1e\n", omp_get_max_threads(), error);

  int steps = 0;
  do {
    gradient(theta, slope);
    cblas_daxpy(PARAMETERS, -0.7, slope, 1, theta, 1);
  } while (++steps < 200 && cblas_dnrm2(PARAMETERS, slope, 1) > 1e-5);
  printf("After %d steps of descent\n     true  fitted\n", steps);
  for (int i = 0; i < PARAMETERS; i++)
    printf("%s %5.2f  %5.2f\n", i == SIGMA ? "sigma" : "beta ", truth[i], theta[i]);
  return !(error < 1e-8) || steps == 200;
}

// Fits a dynamic factor model by maximum likelihood:
//
//   state[t] = A state[t-1] + noise        observed[t] = C state[t] + diag(r) noise
//
// The likelihood is a Kalman filter written on BLAS and LAPACK. Its gradient is the
// one call of __enzyme_autodiff below.
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STATES = 4, SERIES = 8, PERIODS = 400 };
enum { A = 0, C = A + STATES * STATES, LOG_R = C + SERIES * STATES, PARAMETERS = LOG_R + SERIES };

extern int enzyme_const, enzyme_dup;
void __enzyme_autodiff(void *, ...);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t);

static double observed[PERIODS * SERIES];

/* c = a op(b), all dense and column-major. */
static void multiply(CBLAS_TRANSPOSE op, int m, int n, int k, const double *a, const double *b,
                     double *c) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, op, m, n, k, 1, a, m, b, op == CblasTrans ? n : k, 0, c,
              m);
}

/* The negative log likelihood per period, less a constant. */
static double loss(const double *theta, const double *data) {
  const int series = SERIES;
  double mean[STATES] = {0}, next[STATES], p[STATES * STATES] = {0}, ap[STATES * STATES];
  double gain[SERIES * STATES], s[SERIES * SERIES], error[SERIES], sum = 0;
  for (int t = 0; t < PERIODS; t++, data += SERIES) {
    // Predict the state, its covariance p, and the covariance s of the observation.
    cblas_dgemv(CblasColMajor, CblasNoTrans, STATES, STATES, 1, theta + A, STATES, mean, 1, 0, next,
                1);
    multiply(CblasNoTrans, STATES, STATES, STATES, theta + A, p, ap);
    multiply(CblasTrans, STATES, STATES, STATES, ap, theta + A, p);
    for (int i = 0; i < STATES; i++)
      p[i * STATES + i] += 1;
    multiply(CblasNoTrans, SERIES, STATES, STATES, theta + C, p, gain);
    multiply(CblasTrans, SERIES, SERIES, STATES, gain, theta + C, s);
    for (int i = 0; i < SERIES; i++)
      s[i * SERIES + i] += exp(2 * theta[LOG_R + i]);

    // Whiten the prediction error with the Cholesky factor of s, and update.
    int info;
    dpotrf_("L", &series, s, &series, &info, 1);
    if (info != 0)
      return INFINITY;
    memcpy(error, data, sizeof error);
    cblas_dgemv(CblasColMajor, CblasNoTrans, SERIES, STATES, -1, theta + C, SERIES, next, 1, 1,
                error, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, SERIES, s, SERIES, error, 1);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, SERIES, STATES, 1,
                s, SERIES, gain, SERIES);
    memcpy(mean, next, sizeof mean);
    cblas_dgemv(CblasColMajor, CblasTrans, SERIES, STATES, 1, gain, SERIES, error, 1, 1, mean, 1);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, STATES, STATES, SERIES, -1, gain, SERIES,
                gain, SERIES, 1, p, STATES);
    sum += 0.5 * cblas_ddot(SERIES, error, 1, error, 1);
    for (int i = 0; i < SERIES; i++)
      sum += log(s[i * SERIES + i]);
  }
  return sum / PERIODS;
}

static void gradient(const double *theta, double *g) {
  memset(g, 0, PARAMETERS * sizeof *g);
  __enzyme_autodiff((void *)loss, enzyme_dup, theta, g, enzyme_const, observed);
}

static double normal(void) { return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()); }

static void draw_parameters(double *theta, double persistence, double noise) {
  for (int i = 0; i < PARAMETERS; i++)
    theta[i] = i < C ? 0.1 * normal() : i < LOG_R ? 0.7 * normal() : log(noise);
  for (int i = 0; i < STATES; i++)
    theta[A + i * STATES + i] = persistence;
}

static void simulate(const double *theta) {
  double state[STATES] = {0}, next[STATES];
  for (double *y = observed; y < observed + PERIODS * SERIES; y += SERIES) {
    multiply(CblasNoTrans, STATES, 1, STATES, theta + A, state, next);
    for (int i = 0; i < STATES; i++)
      state[i] = next[i] + normal();
    multiply(CblasNoTrans, SERIES, 1, STATES, theta + C, state, y);
    for (int i = 0; i < SERIES; i++)
      y[i] += exp(theta[LOG_R + i]) * normal();
  }
}

/* The largest difference from central differences, relative to the largest entry. */
static double gradient_error(double *theta) {
  const double h = 1e-5;
  double g[PARAMETERS], worst = 0, largest = 0;
  gradient(theta, g);
  for (int i = 0; i < PARAMETERS; i++) {
    const double at = theta[i];
    theta[i] = at + h;
    const double ahead = loss(theta, observed);
    theta[i] = at - h;
    const double gap = fabs((ahead - loss(theta, observed)) / (2 * h) - g[i]);
    theta[i] = at;
    worst = gap <= worst ? worst : gap, largest = fmax(largest, fabs(g[i]));
  }
  return worst / largest;
}

/* Gradient descent, with a step that grows while it lowers the loss. */
static double fit(double *theta) {
  double step = 0.01, value = loss(theta, observed), g[PARAMETERS], trial[PARAMETERS];
  for (int iteration = 0; iteration <= 500; iteration++) {
    gradient(theta, g);
    if (iteration % 100 == 0)
      printf("  step %3d   loss %.4f   gradient norm %.1e\n", iteration, value,
             cblas_dnrm2(PARAMETERS, g, 1));
    for (step *= 2; step > 1e-12; step /= 2) {
      for (int i = 0; i < PARAMETERS; i++)
        trial[i] = theta[i] - step * g[i];
      if (loss(trial, observed) < value)
        break;
    }
    memcpy(theta, trial, sizeof trial);
    value = loss(theta, observed);
  }
  return value;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static double relative_cost(const double *theta) {
  double g[PARAMETERS], of_loss = INFINITY, of_gradient = INFINITY;
  for (int round = 0; round < 100; round++) {
    const double start = now();
    volatile double value = loss(theta, observed);
    const double middle = now();
    gradient(theta, g);
    of_gradient = fmin(of_gradient, now() - middle), of_loss = fmin(of_loss, middle - start);
    (void)value;
  }
  return of_gradient / of_loss;
}

int main(void) {
  double truth[PARAMETERS], theta[PARAMETERS];
  srand48(1);
  draw_parameters(truth, 0.7, 0.5);
  simulate(truth);
  draw_parameters(theta, 0.1, 1);

  const double error = gradient_error(theta), target = loss(truth, observed);
  printf("Fitting %d parameters to %d periods of %d series\n", PARAMETERS, PERIODS, SERIES);
  const double reached = fit(theta);
  printf("Loss at the true parameters: %.4f\n", target);
  printf("Gradient against central differences: relative error %.1e\n", error);
  printf("One gradient costs %.1f likelihoods; central differences cost %d\n", relative_cost(theta),
         2 * PARAMETERS);
  return !(error < 1e-7 && reached < target);
}

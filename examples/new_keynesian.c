// Estimates a New Keynesian model by maximum likelihood. Output y, inflation p and the interest
// rate r answer to a demand shock g, a cost shock u and a policy shock:
//
//   y = E y' - (r - E p') + g                        g = rho_g g_ + noise
//   p = beta E p' + kappa y + u                      u = rho_u u_ + noise
//   r = rho_r r_ + (1 - rho_r) phi p + noise
//
// where ' is next period and _ the last. Each evaluation of the likelihood solves for the rational
// expectations, finds the stationary covariance and runs a Kalman filter, all with LAPACK. Ligase
// gives its gradient for the fit, and its Hessian for the standard errors.
#include <cblas.h>
#include <lapacke.h>
#include <ligase/ligase.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Y, P, R, G, U, STATES, SQUARE = STATES * STATES, SERIES = 3, SHOCKS = 3, PERIODS = 600 };
/* The persistences are held as inverse hyperbolic tangents, and the others as logarithms. */
enum { RHO_R, RHO_G, RHO_U, KAPPA, PHI, SIGMA_R, SIGMA_G, SIGMA_U, PARAMETERS };
enum { COL = LAPACK_COL_MAJOR };

static double observed[PERIODS][SERIES];

#define AT(matrix, row, column) matrix[(row) + (column) * STATES]

static double natural(const double *theta, int i) {
  return i < KAPPA ? tanh(theta[i]) : exp(theta[i]);
}

/* c += a op(b), where a has STATES rows and `inner` columns, and c is square. */
static void add_product(const double *a, int inner, CBLAS_TRANSPOSE op, const double *b,
                        double *c) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, op, STATES, STATES, inner, 1, a, STATES, b, STATES, 1, c,
              STATES);
}

/* The model is A E x' + B x + C x_ + D e = 0, and its solution x = T x_ + Q e. Iterates on
   (T Q) = -inv(A T + B) (C D), and returns whether that settled. */
static int solve_model(const double *theta, double *law) {
  const double rho = natural(theta, RHO_R);
  double a[SQUARE] = {0}, b[SQUARE] = {0}, minus_cd[STATES * (STATES + SHOCKS)] = {0};
  for (int i = 0; i < STATES; i++)
    AT(b, i, i) = 1;
  AT(a, Y, Y) = AT(a, Y, P) = AT(b, Y, G) = AT(b, P, U) = -1, AT(b, Y, R) = 1;
  AT(a, P, P) = -0.99, AT(b, P, Y) = -natural(theta, KAPPA);
  AT(b, R, P) = -(1 - rho) * natural(theta, PHI);
  for (int k = 0; k < SHOCKS; k++) {
    AT(minus_cd, R + k, R + k) = natural(theta, RHO_R + k);
    AT(minus_cd, R + k, STATES + k) = natural(theta, SIGMA_R + k);
  }

  memset(law, 0, sizeof minus_cd);
  for (int round = 0; round < 2000; round++) {
    double lead[SQUARE], change[SQUARE];
    int pivots[STATES];
    memcpy(lead, b, sizeof lead), memcpy(change, law, sizeof change);
    add_product(a, STATES, CblasNoTrans, law, lead);
    memcpy(law, minus_cd, sizeof minus_cd);
    if (LAPACKE_dgesv(COL, STATES, STATES + SHOCKS, lead, STATES, pivots, law, STATES) != 0)
      return 0;
    cblas_daxpy(SQUARE, -1, law, 1, change, 1);
    if (cblas_dnrm2(SQUARE, change, 1) < 1e-14)
      return 1;
  }
  return 0;
}

/* Solves V = T V T' + V as given, by writing it out with a Kronecker product. */
static int make_stationary(const double *t, double *v) {
  double system[SQUARE][SQUARE];
  int pivots[SQUARE];
  for (int j = 0; j < SQUARE; j++)
    for (int i = 0; i < SQUARE; i++)
      system[j][i] = (i == j) - AT(t, i / STATES, j / STATES) * AT(t, i % STATES, j % STATES);
  return LAPACKE_dgesv(COL, SQUARE, 1, system[0], SQUARE, pivots, v, SQUARE) == 0;
}

/* The negative log likelihood per period, less a constant. The first three states are observed. */
static double loss(const double *theta, const double *data) {
  double law[STATES * (STATES + SHOCKS)], noise[SQUARE] = {0}, v[SQUARE], mean[STATES] = {0};
  if (!solve_model(theta, law))
    return INFINITY;
  add_product(law + SQUARE, SHOCKS, CblasTrans, law + SQUARE, noise);
  memcpy(v, noise, sizeof v);
  if (!make_stationary(law, v))
    return INFINITY;

  double sum = 0;
  for (int t = 0; t < PERIODS; t++, data += SERIES) {
    // Solve the observed block of v for the surprise and for the observed rows of v, side by side.
    double block[SERIES * SERIES], rows[SERIES * (STATES + 1)], solved[SERIES * (STATES + 1)];
    double *const surprise = rows + SERIES * STATES, known[STATES], moved[SQUARE] = {0};
    LAPACKE_dlacpy(COL, 'A', SERIES, STATES, v, STATES, rows, SERIES);
    for (int i = 0; i < SERIES; i++)
      surprise[i] = data[i] - mean[i];
    memcpy(block, rows, sizeof block), memcpy(solved, rows, sizeof solved);
    if (LAPACKE_dposv(COL, 'L', SERIES, STATES + 1, block, SERIES, solved, SERIES) != 0)
      return INFINITY;
    for (int i = 0; i < SERIES; i++)
      sum += log(block[i * SERIES + i]) + 0.5 * surprise[i] * solved[SERIES * STATES + i];

    // Learn from it, and predict the next period.
    memcpy(known, mean, sizeof known);
    cblas_dgemv(CblasColMajor, CblasTrans, SERIES, STATES, 1, solved, SERIES, surprise, 1, 1, known,
                1);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, STATES, STATES, SERIES, -1, rows, SERIES,
                solved, SERIES, 1, v, STATES);
    cblas_dgemv(CblasColMajor, CblasNoTrans, STATES, STATES, 1, law, STATES, known, 1, 0, mean, 1);
    cblas_dsymm(CblasColMajor, CblasRight, CblasLower, STATES, STATES, 1, v, STATES, law, STATES, 0,
                moved, STATES);
    memcpy(v, noise, sizeof v);
    add_product(moved, STATES, CblasTrans, law, v);
  }
  return sum / PERIODS;
}

static double objective(size_t n, const double *theta, void *data) {
  (void)n;
  return loss(theta, data);
}

static void gradient(const double *theta, double *g) {
  ligase_gradient(objective, PARAMETERS, theta, g, observed);
}

static void simulate(const double *theta) {
  double law[STATES * (STATES + SHOCKS)], last[STATES + SHOCKS] = {0}, state[STATES];
  solve_model(theta, law);
  for (int t = -100; t < PERIODS; t++) {
    for (int k = 0; k < SHOCKS; k++)
      last[STATES + k] = sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
    cblas_dgemv(CblasColMajor, CblasNoTrans, STATES, STATES + SHOCKS, 1, law, STATES, last, 1, 0,
                state, 1);
    memcpy(last, state, sizeof state);
    memcpy(observed[t < 0 ? 0 : t], state, sizeof observed[0]);
  }
}

/* BFGS with a backtracking search. Returns the length of the last gradient. */
static double fit(double *theta) {
  enum { K = PARAMETERS };
  double inverse[K * K], g[K], step[K], trial[K], change[K], bent[K];
  LAPACKE_dlaset(COL, 'A', K, K, 0, 0.1, inverse, K);
  gradient(theta, g);
  for (int round = 0; round < 200 && cblas_dnrm2(K, g, 1) > 1e-6; round++) {
    const double value = loss(theta, observed[0]);
    cblas_dsymv(CblasColMajor, CblasLower, K, -2, inverse, K, g, 1, 0, step, 1);
    do {
      for (int i = 0; i < K; i++)
        trial[i] = theta[i] + (step[i] /= 2);
    } while (loss(trial, observed[0]) > value + 1e-4 * cblas_ddot(K, g, 1, step, 1));
    memcpy(theta, trial, sizeof trial);
    gradient(theta, trial);
    for (int i = 0; i < K; i++)
      change[i] = trial[i] - g[i], g[i] = trial[i];
    const double curvature = cblas_ddot(K, step, 1, change, 1);
    if (curvature <= 0)
      continue;
    cblas_dsymv(CblasColMajor, CblasLower, K, 1 / curvature, inverse, K, change, 1, 0, bent, 1);
    cblas_dsyr2(CblasColMajor, CblasLower, K, -1, bent, 1, step, 1, inverse, K);
    cblas_dsyr(CblasColMajor, CblasLower, K, (1 + cblas_ddot(K, bent, 1, change, 1)) / curvature,
               step, 1, inverse, K);
  }
  return cblas_dnrm2(K, g, 1);
}

/* The relative gap between the gradient and central differences, along one direction. */
static double gradient_error(const double *theta) {
  double g[PARAMETERS], ahead[PARAMETERS], behind[PARAMETERS], along = 0;
  gradient(theta, g);
  for (int i = 0; i < PARAMETERS; i++) {
    const double step = 1e-5 * (drand48() - 0.5);
    ahead[i] = theta[i] + step, behind[i] = theta[i] - step, along += 2 * step * g[i];
  }
  return fabs((loss(ahead, observed[0]) - loss(behind, observed[0])) / along - 1);
}

/* The same for the Hessian, against differences of the gradient. */
static double hessian_error(const double *theta, const double *hessian) {
  enum { K = PARAMETERS };
  double step[K], ahead[K], behind[K];
  for (int i = 0; i < K; i++)
    step[i] = 1e-5 * (drand48() - 0.5), ahead[i] = theta[i] + step[i],
    behind[i] = theta[i] - step[i];
  gradient(ahead, ahead), gradient(behind, behind);
  cblas_daxpy(K, -1, behind, 1, ahead, 1);
  const double change = cblas_dnrm2(K, ahead, 1);
  cblas_dgemv(CblasColMajor, CblasNoTrans, K, K, -2, hessian, K, step, 1, 1, ahead, 1);
  return cblas_dnrm2(K, ahead, 1) / change;
}

/* The estimates' covariance is the inverse of the Hessian over all periods, and the delta method
   takes it to the natural parameters. Returns whether the Hessian is that of a maximum. */
static int standard_errors(const double *theta, const double *hessian, double *errors) {
  enum { K = PARAMETERS };
  double inverse[K * K];
  memcpy(inverse, hessian, sizeof inverse);
  if (LAPACKE_dpotrf(COL, 'L', K, inverse, K) != 0 || LAPACKE_dpotri(COL, 'L', K, inverse, K) != 0)
    return 0;
  for (int i = 0; i < K; i++) {
    const double value = natural(theta, i), slope = i < KAPPA ? 1 - value * value : value;
    errors[i] = slope * sqrt(inverse[i + i * K] / PERIODS);
  }
  return 1;
}

int main(void) {
  static const char *const names[] = {"rho_r", "rho_g",   "rho_u",   "kappa",
                                      "phi",   "sigma_r", "sigma_g", "sigma_u"};
  double truth[] = {0.7, 0.8, 0.5, 0.2, 1.8, 0.25, 0.3, 0.15};
  double theta[] = {0.5, 0.5, 0.3, 0.4, 1.5, 0.5, 0.5, 0.5};
  for (int i = 0; i < PARAMETERS; i++) {
    truth[i] = i < KAPPA ? atanh(truth[i]) : log(truth[i]);
    theta[i] = i < KAPPA ? atanh(theta[i]) : log(theta[i]);
  }
  srand48(1);
  simulate(truth);
  const double error = gradient_error(theta), slope = fit(theta);
  double hessian[PARAMETERS * PARAMETERS], errors[PARAMETERS];
  ligase_hessian(objective, PARAMETERS, theta, hessian, observed);
  if (!standard_errors(theta, hessian, errors))
    return fputs("The fit did not end at a maximum\n", stderr), 1;
  const double second_error = hessian_error(theta, hessian);
  printf("%-8s %6s %9s %15s\n", "", "true", "estimate", "standard error");
  for (int i = 0; i < PARAMETERS; i++)
    printf("%-8s %6.3f %9.3f %15.3f\n", names[i], natural(truth, i), natural(theta, i), errors[i]);
  printf("Gradient at the estimate: %.1e\n", slope);
  printf("Gradient against central differences: relative error %.1e\n", error);
  printf("Hessian against central differences: relative error %.1e\n", second_error);
  return !(error < 1e-7 && second_error < 1e-6 && slope <= 1e-6 &&
           loss(theta, observed[0]) < loss(truth, observed[0]));
}

// Estimates a New Keynesian model of three regions with one currency, by maximum likelihood. In
// each, output y, inflation p, the relative price q and the marginal cost c answer to a demand
// shock g and a cost shock u. The interest rate r answers to the mean inflation P and to a policy
// shock m:
//
//   y = h y_ + (1 - h) E y' - (r - E p') - omega q + g        g = rho_g g_ + noise
//   p = beta E p' + kappa c + u                               u = rho_u u_ + noise
//   c = y - q,   q = q_ + p - P                               m = noise
//   r = rho_r r_ + (1 - rho_r) phi P + m
//
// where ' is next period and _ the last. That makes 24 variables. Each evaluation of the likelihood
// solves for the rational expectations by an ordered QZ decomposition, finds the stationary
// covariance from a Lyapunov equation, and runs a Kalman filter, all with LAPACK. Ligase gives its
// gradient for the fit, and its Hessian for the standard errors. The regions share their
// parameters, so most roots are repeated, and the equations without expectations add infinite ones.
#include <cblas.h>
#include <lapacke.h>
#include <ligase/ligase.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REGIONS = 3, PERIODS = 300 };
/* The states come first, and the shocks first among them. The last relative price is minus the sum
   of the others. The variables from Y to R are observed. */
enum { G = 0, U = G + REGIONS, M = U + REGIONS, SHOCKS, LAST_Y = SHOCKS };
enum { LAST_Q = LAST_Y + REGIONS, LAST_R = LAST_Q + REGIONS - 1, STATES, SQUARE = STATES * STATES };
enum { Y = STATES, P = Y + REGIONS, R = P + REGIONS, C, MEAN_P = C + REGIONS, VARIABLES };
enum { SERIES = C - Y, STACKED = STATES + SERIES };
/* Those before KAPPA are held as inverse hyperbolic tangents, and the others as logarithms. */
enum { RHO_R, RHO_G, RHO_U, HABIT, KAPPA, PHI, OMEGA, SIGMA_M, SIGMA_G, SIGMA_U, PARAMETERS };
enum { COL = LAPACK_COL_MAJOR };

static double observed[PERIODS][SERIES];

/* Matrices lie by columns, as matrix[column][row]. */
typedef double Coefficients[VARIABLES][VARIABLES];

static double natural(const double *theta, int i) {
  return i < KAPPA ? tanh(theta[i]) : exp(theta[i]);
}

static double deviation(const double *theta, int shock) {
  return natural(theta, shock < U ? SIGMA_G : shock < M ? SIGMA_U : SIGMA_M);
}

/* Adds a multiple of a region's relative price to one equation. */
static void add_price(Coefficients now, int equation, int region, double weight) {
  now[P + region][equation] += weight, now[MEAN_P][equation] -= weight;
  for (int k = 0; k < REGIONS - 1; k++)
    now[LAST_Q + k][equation] += weight * ((k == region) - (region == REGIONS - 1));
}

/* The model is `ahead` E x' = `now` x, with one equation for each variable. */
static void write_model(const double *theta, Coefficients ahead, Coefficients now) {
  const double rho = natural(theta, RHO_R), habit = natural(theta, HABIT);
  for (int i = 0; i < VARIABLES; i++)
    (i < STATES ? ahead : now)[i][i] = 1;
  for (int k = 0; k < REGIONS; k++) {
    now[G + k][G + k] = natural(theta, RHO_G), now[U + k][U + k] = natural(theta, RHO_U);
    now[Y + k][LAST_Y + k] = 1;
    if (k < REGIONS - 1)
      add_price(now, LAST_Q + k, k, 1);
    ahead[Y + k][Y + k] = 1 - habit, ahead[P + k][Y + k] = 1;
    now[LAST_Y + k][Y + k] = -habit, now[R][Y + k] = 1, now[G + k][Y + k] = -1;
    add_price(now, Y + k, k, natural(theta, OMEGA));
    ahead[P + k][P + k] = 0.99, now[C + k][P + k] = -natural(theta, KAPPA), now[U + k][P + k] = -1;
    now[Y + k][C + k] = -1;
    add_price(now, C + k, k, 1);
    now[P + k][MEAN_P] = -1.0 / REGIONS;
  }
  now[R][LAST_R] = 1;
  now[LAST_R][R] = -rho, now[MEAN_P][R] = -(1 - rho) * natural(theta, PHI), now[M][R] = -1;
}

static lapack_logical is_stable(const double *real, const double *imaginary, const double *beta) {
  return hypot(*real, *imaginary) < fabs(*beta);
}

/* From (now, ahead) = Q (S, T) Z' with the stable roots first, the states' transition is
   Z11 inv(T11) S11 inv(Z11) and the others are Z21 inv(Z11) times the states. `law` gets the
   transposes of both side by side. Returns whether there is just one stable solution. */
static int solve_model(const double *theta, double law[STACKED][STATES]) {
  enum { N = VARIABLES };
  Coefficients s = {{0}}, t = {{0}}, z;
  double real[N], imaginary[N], beta[N], top[STATES][STATES];
  int stable, pivots[STATES];
  write_model(theta, t, s);
  if (LAPACKE_dgges(COL, 'N', 'V', 'S', is_stable, N, *s, N, *t, N, &stable, real, imaginary, beta,
                    NULL, 1, *z, N) != 0 ||
      stable != STATES)
    return 0;
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, STATES, STATES, 1,
              *t, N, *s, N);
  cblas_dgemm(CblasColMajor, CblasTrans, CblasTrans, STATES, STATES, STATES, 1, *s, N, *z, N, 0,
              *law, STATES);
  for (int i = 0; i < STACKED; i++)
    cblas_dcopy(STATES, &z[0][i], N, i < STATES ? top[i] : law[i], 1);
  return LAPACKE_dgesv(COL, STATES, STACKED, *top, STATES, pivots, *law, STATES) == 0;
}

/* v := op(a) v op(a)' */
static void transform(CBLAS_TRANSPOSE op, const double *a, double *v) {
  enum { N = STATES };
  double half[SQUARE];
  cblas_dgemm(CblasColMajor, op, CblasNoTrans, N, N, N, 1, a, N, v, N, 0, half, N);
  cblas_dgemm(CblasColMajor, CblasNoTrans, op == CblasTrans ? CblasNoTrans : CblasTrans, N, N, N, 1,
              half, N, a, N, 0, v, N);
}

/* Solves V = F' V F + V as given. With W = inv(F + I) and A = I - 2 W, that is the Lyapunov
   equation A' V + V A = -2 W' V W, which the Schur form of A makes triangular. */
static int make_stationary(const double *f, double *v) {
  enum { N = STATES };
  double a[SQUARE], w[SQUARE], z[SQUARE], real[N], imaginary[N], scale;
  int pivots[N], unused;
  for (int k = 0; k < SQUARE; k++)
    w[k] = k % (N + 1) == 0, a[k] = f[k] + w[k];
  if (LAPACKE_dgesv(COL, N, N, a, N, pivots, w, N) != 0)
    return 0;
  for (int k = 0; k < SQUARE; k++)
    a[k] = (k % (N + 1) == 0) - 2 * w[k];
  if (LAPACKE_dgees(COL, 'V', 'N', NULL, N, a, N, &unused, real, imaginary, z, N) != 0)
    return 0;
  transform(CblasTrans, w, v), transform(CblasTrans, z, v);
  if (LAPACKE_dtrsyl(COL, 'T', 'N', 1, N, N, a, N, a, N, v, N, &scale) != 0)
    return 0;
  transform(CblasNoTrans, z, v);
  cblas_dscal(SQUARE, -2 / scale, v, 1);
  return 1;
}

/* The negative log likelihood per period, less a constant. */
static double loss(const double *theta, const double *data) {
  double law[STACKED][STATES], noise[SQUARE] = {0}, v[SQUARE], mean[STATES] = {0}, sum = 0;
  for (int k = 0; k < SHOCKS; k++)
    noise[k * (STATES + 1)] = deviation(theta, k) * deviation(theta, k);
  memcpy(v, noise, sizeof v);
  if (!solve_model(theta, law) || !make_stationary(*law, v))
    return INFINITY;

  const double *const loading = law[STATES];
  for (int t = 0; t < PERIODS; t++, data += SERIES) {
    // Solve the series' covariance for that with the states and for the surprise, side by side.
    double block[SERIES * SERIES], rows[SERIES * (STATES + 1)], solved[SERIES * (STATES + 1)];
    double *const surprise = rows + SERIES * STATES, known[STATES];
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, SERIES, STATES, STATES, 1, loading, STATES,
                v, STATES, 0, rows, SERIES);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, SERIES, SERIES, STATES, 1, rows, SERIES,
                loading, STATES, 0, block, SERIES);
    memcpy(surprise, data, SERIES * sizeof *data);
    cblas_dgemv(CblasColMajor, CblasTrans, STATES, SERIES, -1, loading, STATES, mean, 1, 1,
                surprise, 1);
    memcpy(solved, rows, sizeof solved);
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
    cblas_dgemv(CblasColMajor, CblasTrans, STATES, STATES, 1, *law, STATES, known, 1, 0, mean, 1);
    double moved[SQUARE];
    cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, STATES, STATES, 1, v, STATES, *law, STATES, 0,
                moved, STATES);
    memcpy(v, noise, sizeof v);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, STATES, STATES, STATES, 1, *law, STATES,
                moved, STATES, 1, v, STATES);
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
  double law[STACKED][STATES], state[STATES] = {0}, next[STACKED];
  solve_model(theta, law);
  for (int t = -100; t < PERIODS; t++) {
    for (int k = 0; k < SHOCKS; k++)
      state[k] += deviation(theta, k) * sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
    cblas_dgemv(CblasColMajor, CblasTrans, STATES, STACKED, 1, *law, STATES, state, 1, 0, next, 1);
    memcpy(state, next, sizeof state);
    memcpy(observed[t < 0 ? 0 : t], next + STATES, sizeof observed[0]);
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
  static const char *const names[] = {"rho_r", "rho_g", "rho_u",   "h",       "kappa",
                                      "phi",   "omega", "sigma_m", "sigma_g", "sigma_u"};
  double truth[] = {0.7, 0.8, 0.5, 0.4, 0.2, 1.8, 0.6, 0.25, 0.3, 0.15};
  double theta[] = {0.5, 0.5, 0.5, 0.3, 0.3, 1.5, 0.5, 0.3, 0.3, 0.3};
  for (int i = 0; i < PARAMETERS; i++) {
    truth[i] = i < KAPPA ? atanh(truth[i]) : log(truth[i]);
    theta[i] = i < KAPPA ? atanh(theta[i]) : log(theta[i]);
  }
  srand48(1);
  simulate(truth);
  const double error = gradient_error(theta), slope = fit(theta);
  double hessian[PARAMETERS * PARAMETERS], errors[PARAMETERS];
  // A column at a time compiles faster than `ligase_hessian`, which unrolls several.
  for (int j = 0; j < PARAMETERS; j++) {
    double unit[PARAMETERS] = {0};
    unit[j] = 1;
    ligase_hvp(objective, PARAMETERS, theta, unit, hessian + j * PARAMETERS, observed);
  }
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

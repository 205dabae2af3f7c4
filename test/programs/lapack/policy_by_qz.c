// A New Keynesian model solved by an ordered QZ decomposition. Its static equation gives an infinite
// eigenvalue, and its two shocks start equally persistent.
// flags: -llapacke -lopenblas
#include "check.h"
#include <lapacke.h>

enum { N = 5, STATES = 2 };

static lapack_logical is_stable(const double *real, const double *imaginary, const double *beta) {
  return hypot(*real, *imaginary) < fabs(*beta);
}

static double value(const double *x) {
  const double sigma = x[2], beta = x[3], kappa = x[4];
  /* ahead E[v'] = now v, for v = (demand shock, cost shock, output, inflation, rate). */
  double ahead[N][N] = {{1}, {0, 1}, {0, 0, 1, sigma}, {0, 0, 0, beta}, {0}};
  double now[N][N] = {
      {x[0]}, {0, x[1]}, {-1, 0, 1, 0, sigma}, {0, -1, -kappa, 1}, {0, 0, x[6], x[5], -1}};
  double real[N], imaginary[N], scale[N], q[N][N], z[N][N], sum = 0;
  int stable, pivots[STATES];
  LAPACKE_dgges(LAPACK_ROW_MAJOR, 'V', 'V', 'S', is_stable, N, *now, N, *ahead, N, &stable, real,
                imaginary, scale, *q, N, *z, N);
  if (stable != STATES)
    return NAN;

  /* The policy is Z21 inv(Z11), found here transposed. */
  double top[STATES][STATES], policy[STATES][N - STATES];
  for (int j = 0; j < STATES; j++)
    for (int i = 0; i < N; i++)
      *(i < STATES ? &top[j][i] : &policy[j][i - STATES]) = z[i][j];
  LAPACKE_dgesv(LAPACK_ROW_MAJOR, STATES, N - STATES, *top, STATES, pivots, *policy, N - STATES);
  for (int j = 0; j < STATES; j++)
    for (int i = 0; i < N - STATES; i++)
      sum += (1 + i + 2 * j) * policy[j][i];
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main(void) {
  const double x[] = {0.8, 0.8, 1, 0.99, 0.1, 1.5, 0.25};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}

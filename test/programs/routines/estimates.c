// flags: -llapacke -lopenblas -w
// A condition estimate may steer branches. If it reaches the result, every derivative is NaN, even
// where the estimate's seed or the matrix's tangent passes through zero. So are those of the
// work that a routine abandons.
#include "nested.h"
#include <lapacke.h>

enum { SIZE = 2, COL = LAPACK_COL_MAJOR };

/* The solve is fused with the factorisation, although the estimate reads the factors too. */
static double solved(double corner, double *rcond) {
  double a[4] = {3, 1, -1, 2 + corner}, b[2] = {1, 2};
  int pivots[2];
  const double norm = LAPACKE_dlange(COL, '1', 2, 2, a, 2);
  LAPACKE_dgetrf(COL, 2, 2, a, 2, pivots);
  LAPACKE_dgecon(COL, '1', 2, a, 2, norm, rcond);
  LAPACKE_dgetrs(COL, 'N', 2, 1, a, 2, pivots, b, 2);
  return b[1];
}

static double steered(const double *x) {
  double rcond;
  const double solution = solved(x[0], &rcond);
  return rcond > 1e-9 ? solution * x[1] : 0;
}

static double weighted(const double *x) {
  double rcond;
  const double solution = solved(x[0], &rcond);
  return solution + x[1] * rcond;
}

static double stationary(const double *x) {
  double rcond;
  const double solution = solved(x[0] * x[1], &rcond);
  return solution + rcond;
}

/* In these two, no active number multiplies the NaN that the rule makes. */
static double unscaled(const double *x) {
  const double a[4] = {2 + x[0], 0, x[1], 3};
  double rcond;
  LAPACKE_dtrcon(COL, '1', 'U', 'N', 2, a, 2, &rcond);
  return rcond;
}

static double unfinished(const double *x) {
  double a[4] = {4 + x[0], x[1], 0, -1};
  LAPACKE_dpotrf(COL, 'L', 2, a, 2);
  return a[1];
}

DERIVE_TWICE(steered)
DERIVE_TWICE(unscaled)
DERIVE_TWICE(unfinished)
DERIVE_TWICE(weighted)
DERIVE_TWICE(stationary)

/* Whether an entry of the gradient is NaN, and the tangent too. */
static int is_undefined(const double *x, gradient_fn gradient, tangent_fn tangent) {
  const double v[SIZE] = {1, 1};
  double g[SIZE] = {0};
  gradient(x, g);
  return isnan(g[0] + g[1]) && isnan(tangent(x, v));
}
#define UNDEFINED(f, x) named_failures(#f, !is_undefined(x, f##_gradient, f##_tangent))

int main(void) {
  const double any[SIZE] = {0.4, 0.7}, zero[SIZE] = {0};
  int failures = CHECK_TWICE(steered, SIZE, any) + UNDEFINED(weighted, any);
  nested_direction[0] = 1, nested_direction[1] = 0;
  failures += UNDEFINED(weighted_reverse_slope, zero) + UNDEFINED(weighted_forward_slope, zero);
  failures += UNDEFINED(stationary_reverse_slope, zero) + UNDEFINED(stationary_forward_slope, zero);
  failures += UNDEFINED(unscaled_reverse_slope, any) + UNDEFINED(unscaled_forward_slope, any);
  failures += UNDEFINED(unfinished_reverse_slope, any) + UNDEFINED(unfinished_forward_slope, any);
  return failures != 0;
}

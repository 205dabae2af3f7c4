// Second derivatives at repeated eigenvalues, where an outer derivative moves the zeros of a form.
// The sweep of the rules has the other nestings, at distinct eigenvalues.
// flags: -llapacke -lopenblas
// levels: O0
#include "lapack/schur_cases.h"

enum { INPUTS = 3 * SIZE };
static double first[INPUTS], second[INPUTS];

static double both(const double *x) { return lyapunov(x) + transition(x + SIZE); }
DERIVE(both)

static double slope(const double *x) { return both_tangent(x, first); }

static double forward_over_reverse(const double *x) {
  double g[INPUTS] = {0}, product[INPUTS] = {0};
  __enzyme_fwddiff((void *)both_gradient, enzyme_dup, x, second, enzyme_dup, g, product);
  return cblas_ddot(INPUTS, product, 1, first, 1);
}

static double reverse_over_forward(const double *x) {
  double product[INPUTS] = {0};
  __enzyme_autodiff((void *)slope, enzyme_dup, x, product);
  return cblas_ddot(INPUTS, product, 1, second, 1);
}

/* Of the value alone, which is accurate to its last digits however close the eigenvalues are. */
static double differences(const double *x) {
  const double h = 5e-4, steps[] = {-2, -1, 1, 2}, weights[] = {1, -8, 8, -1};
  double moved[INPUTS], sum = 0;
  for (int k = 0; k < 16; k++) {
    for (int i = 0; i < INPUTS; i++)
      moved[i] = x[i] + h * (steps[k / 4] * first[i] + steps[k % 4] * second[i]);
    sum += weights[k / 4] * weights[k % 4] * both(moved);
  }
  return sum / (144 * h * h);
}

int main(void) {
  double x[INPUTS];
  int failures = 0;
  for (const struct spectrum *s = spectra; s < spectra + SPECTRA; s++)
    for (int basis = 0; basis < 3; basis++) {
      make_matrix(s, basis, x), make_pencil(s, basis, ends_unstable(s), x + SIZE);
      check_fill(INPUTS, first), check_fill(INPUTS, second);
      const double want = differences(x), size = 1 + fabs(want);
      failures += tell(
          check_within("forward over reverse", fabs(forward_over_reverse(x) - want) / size, 1e-6) +
              check_within("reverse over forward", fabs(reverse_over_forward(x) - want) / size,
                           1e-6),
          "both", s, basis);
    }
  return failures != 0;
}

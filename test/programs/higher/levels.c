// The levels' perturbations stay apart, to the third order and at exact zeros.
#include "check.h"

double __enzyme_autodiff_scalar(void *, ...);

#define FORWARD(f, x) __enzyme_fwddiff((void *)(f), x, 1.0)
#define REVERSE(f, x) __enzyme_autodiff_scalar((void *)(f), x)

/* d/dx (x d/dy (x + y)) is 1. Confusing the two would give 2. */
static double sum(double x, double y) { return x + y; }
static double by_forward(double x) {
  return x * __enzyme_fwddiff((void *)sum, enzyme_const, x, x, 1.0);
}
static double by_reverse(double x) {
  return x * __enzyme_autodiff_scalar((void *)sum, enzyme_const, x, x);
}

/* What is constant to the inner request may be active to the outer. */
static double base_slope(double y) {
  return __enzyme_autodiff_scalar((void *)pow, 2.0, enzyme_const, y);
}

static double kept;
__attribute__((noinline)) static void keep(double x) { kept = x * x; }
static double fifth(double x) {
  double powers[6] = {1};
  keep(x);
  for (int i = 1; i < 4; i++)
    powers[i] = powers[i - 1] * x;
  return powers[3] * kept;
}
static double f1(double x) { return FORWARD(fifth, x); }
static double r1(double x) { return REVERSE(fifth, x); }
static double ff(double x) { return FORWARD(f1, x); }
static double fr(double x) { return FORWARD(r1, x); }
static double rf(double x) { return REVERSE(f1, x); }
static double rr(double x) { return REVERSE(r1, x); }

static double log_gamma(double x) { return lgamma(x); }
static double digamma(double x) { return REVERSE(log_gamma, x); }

int main(void) {
  const double got[] = {
      FORWARD(by_forward, 1.0), REVERSE(by_forward, 1.0), FORWARD(by_reverse, 1.0),
      REVERSE(by_reverse, 1.0), FORWARD(base_slope, 0.0), REVERSE(base_slope, 0.0),
      FORWARD(ff, 2.0),         FORWARD(fr, 2.0),         FORWARD(rf, 2.0),
      FORWARD(rr, 2.0),         REVERSE(ff, 2.0),         REVERSE(fr, 2.0),
      REVERSE(rf, 2.0),         REVERSE(rr, 2.0),         FORWARD(digamma, 1.0)};
  const double want[] = {
      1, 1, 1, 1, 0.5, 0.5, 240, 240, 240, 240, 240, 240, 240, 240, M_PI * M_PI / 6};
  int failures = 0;
  for (size_t i = 0; i < sizeof got / sizeof *got; i++)
    if (check_within("a derivative", fabs(got[i] / want[i] - 1), 1e-13))
      failures++, printf("number %zu\n", i);
  return failures != 0;
}

// Each level of differentiation lengthens a count of __enzyme_iter, in every nesting of the modes.
#include "check.h"

int __enzyme_iter(int, int);
double __enzyme_autodiff_scalar(void *, ...);

// A series of exp that is cut so has itself for its derivative.
static double series(double x) {
  double term = 1, sum = 1;
  for (int k = 1; k <= __enzyme_iter(3, 1); k++)
    term *= x / k, sum += term;
  return sum;
}

#define BOTH(f)                                                                                    \
  static double f##_f(double x) { return __enzyme_fwddiff((void *)f, x, 1.0); }                    \
  static double f##_r(double x) { return __enzyme_autodiff_scalar((void *)f, x); }

BOTH(series)
BOTH(series_f)
BOTH(series_r)
BOTH(series_f_r)

// Beside an inner derivative, the series is differentiated only once.
static double mixed(double x) { return (series(x) + series_r(x)) / 2; }
BOTH(mixed)

int main(void) {
  double (*const derivatives[])(double) = {series_f,     series_r,    series_f_f, series_f_r,
                                           series_r_f,   series_r_r,  mixed_f,    mixed_r,
                                           series_f_r_f, series_f_r_r};
  int failures = 0;
  for (size_t i = 0; i < sizeof derivatives / sizeof *derivatives; i++)
    failures += check_within("a derivative", fabs(derivatives[i](0.7) - series(0.7)), 1e-14);
  return failures != 0;
}

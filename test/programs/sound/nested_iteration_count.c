// Each level of differentiation lengthens a count given by __enzyme_iter, so a cut series keeps its degree.
#include "check.h"

long __enzyme_iter(long, long);

static double series(double x) {
  const long last = __enzyme_iter(3, 1);
  double term = 1, sum = 1;
  for (long k = 1; k <= last; k++)
    term *= x / k, sum += term;
  return sum;
}
static double slope(double x) { return __enzyme_fwddiff((void *)series, x, 1.0); }
static double bend(double x) { return __enzyme_fwddiff((void *)slope, x, 1.0); }

int main(void) {
  return check_within("first derivative", fabs(slope(0.7) - series(0.7)), 1e-12) +
         check_within("second derivative", fabs(bend(0.7) - series(0.7)), 1e-12);
}

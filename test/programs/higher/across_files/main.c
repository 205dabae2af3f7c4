// A derivative that another file has asked for is differentiated again. And a request that the
// linker answers shares the tapes of the calls that were answered before.
#include "check.h"

double slope(double x);
void *__enzyme_augmentfwd(void *, ...), __ligase_reverse(void *);
double cube(double x);

static double cubed(const double *x) { return cube(*x); }

int main(void) {
  double x = 2, dx = 0;
  __ligase_reverse(__enzyme_augmentfwd((void *)cubed, &x, &dx));
  return check_within("split", fabs(dx - 12), 0) + check_within("first", fabs(slope(2) - 32), 0) +
         check_within("second", fabs(__enzyme_fwddiff((void *)slope, 2.0, 1.0) - 48), 0);
}

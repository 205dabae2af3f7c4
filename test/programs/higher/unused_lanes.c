// levels: O2
// A caller that returns one lane of four leaves nothing on the x87 stack.
#include "check.h"

typedef struct {
  double lanes[4];
} Lanes;
Lanes __enzyme_fwddiff_lanes(void *, ...);

static double f(const double *x) { return sin(*x) * exp(*x); }

__attribute__((noinline)) double first_lane(const double *x, const double *along) {
  const Lanes all =
      __enzyme_fwddiff_lanes((void *)f, enzyme_width, 4, x, along, along, along, along);
  return all.lanes[0];
}

volatile long double one = 1;
double point, unit = 1;

int main(void) {
  int failures = 0;
  for (int i = 0; i < 10; i++) {
    point = i;
    const double slope = (sin(point) + cos(point)) * exp(point);
    failures += !(fabsl(one * first_lane(&point, &unit) - slope) < 1e-9);
  }
  return failures != 0;
}

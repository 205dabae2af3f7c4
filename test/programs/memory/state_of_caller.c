// A replayed loop starts again from the state that it had, also where that is a local of its caller.
#include "check.h"

int steps = 6000000;

__attribute__((noinline)) static double draw(unsigned *state, int skipped) {
  *state = *state * 1664525 + 1013904223;
  return skipped > 0 ? 1e-3 + 0.5 * draw(state, skipped - 1) * draw(state, 0) : *state * 0x1p-32;
}

__attribute__((noinline)) static double wander(double rate, unsigned *state) {
  double y = 1;
  for (int i = 0; i < steps; i++)
    y += 1e-6 * rate * y * (draw(state, i % 2) - 0.1 * y);
  return y;
}

static double simulate(double rate) {
  unsigned state = 3;
  return wander(rate, &state);
}

double __enzyme_autodiff_by_value(void *, ...);

int main(void) {
  const double slope = __enzyme_autodiff_by_value((void *)simulate, 0.5);
  return check_within("slope", fabs(slope / __enzyme_fwddiff((void *)simulate, 0.5, 1.0) - 1),
                      1e-9);
}

// Floats that are copied from a constant into an output have no derivative, whatever their width.
#include "derive.h"

typedef struct {
  float red, green, blue;
} Colour;

typedef struct {
  double depth;
  Colour colour;
} Hit;

Colour sky = {0.25F, 0.5F, 0.75F};

static void trace(const double *x, Hit *hit) {
  hit->depth = x[0] * x[1];
  hit->colour = sky;
}

__attribute__((noinline)) void both_modes(double *x, double *dx, Hit *hit, Hit *tangent,
                                          Hit *seed) {
  __enzyme_fwddiff((void *)trace, enzyme_dup, x, dx, enzyme_dup, hit, tangent);
  __enzyme_autodiff((void *)trace, enzyme_dup, x, dx, enzyme_dup, hit, seed);
}

int main(void) {
  double x[2] = {2, 3}, dx[2] = {1, 0};
  Hit hit, tangent = {0}, seed = {1, {1, 1, 1}};
  both_modes(x, dx, &hit, &tangent, &seed);
  return !(tangent.depth == 3 && tangent.colour.red == 0 && tangent.colour.blue == 0 &&
           seed.colour.red == 0 && seed.colour.blue == 0 && dx[0] == 4 && dx[1] == 2);
}

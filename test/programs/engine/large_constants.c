// Adding a large constant rounds only if it is taken off again, and leaves no fraction.
#include "derive.h"

double magic = 0x1.8p52, background = 1e20, *scratch;

static double masses(const double *x) {
  double mass = 1e24 * x[0] * x[1];
  mass += 5.972e24;
  mass += 7.348e22;
  return 1e-24 * mass * x[2];
}

static double distances(const double *x) {
  const float radius = 1e10F * (float)(x[0] * x[1]) + 1.496e11F;
  return (radius - 6.96e8F) * 1e-10F * x[2];
}

static double signal_over_background(const double *x) {
  const double total = 1e20 * x[0] * x[1] + background;
  return (total - background) / total * x[2];
}

static double subtracted_first(const double *x) {
  double whole[3], sum = 0;
  for (int i = 0; i < 3; i++)
    whole[i] = (10.3 * x[i] - magic) + magic;
  for (int i = 0; i < 3; i++)
    sum += (10.3 * x[i] - whole[i]) * x[i];
  return sum;
}

static double with_the_sign_of_the_number(const double *x) {
  const double y = -7 * x[0] * x[1], big = copysign(0x1p52, y);
  return y * ((y + big) - big) + x[2];
}

// For all that the analysis knows, the scratch space is the constant.
static double beside_scratch(const double *x) {
  scratch[0] = sin(x[0]);
  const double y = 7 * x[1];
  return y * (y - ((y + magic) - magic)) + scratch[0] * x[2];
}

DERIVE(masses)
DERIVE(distances)
DERIVE(signal_over_background)
DERIVE(subtracted_first)
DERIVE(with_the_sign_of_the_number)
DERIVE(beside_scratch)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  scratch = malloc(sizeof *scratch);
  return CHECK(masses, 3, x) + CHECK_SINGLE(distances, 3, x) + CHECK(signal_over_background, 3, x) +
             CHECK(subtracted_first, 3, x) + CHECK(with_the_sign_of_the_number, 3, x) +
             CHECK(beside_scratch, 3, x) !=
         0;
}

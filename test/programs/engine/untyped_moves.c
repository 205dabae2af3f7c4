// Moves whose bytes have no type of their own, or that begin or end inside a float.
#include "derive.h"

double *written, *read_back;

// Nothing gives a type to the first entries of `x`, nor to the memory at `written`.
static double under_another_name(const double *x) {
  memcpy(written, x, 3 * sizeof *x);
  return read_back[0] * read_back[1] * read_back[2] * x[3];
}

#define SPLIT_AT(bytes)                                                                            \
  static double split_at_##bytes(const double *x) {                                                \
    double copy[4], sum = 0;                                                                       \
    memcpy(copy, x, bytes);                                                                        \
    memcpy((char *)copy + (bytes), (const char *)x + (bytes), sizeof copy - (bytes));              \
    for (volatile int i = 0; i < 4; i++)                                                           \
      sum += sin(copy[i] + i);                                                                     \
    return sum;                                                                                    \
  }                                                                                                \
  DERIVE(split_at_##bytes)

SPLIT_AT(4)
SPLIT_AT(13)
DERIVE(under_another_name)

static int wrong_slopes(void (*gradient)(const double *, double *),
                        double (*tangent)(const double *, const double *), const double *x) {
  double g[4] = {0};
  gradient(x, g);
  int failures = 0;
  for (int i = 0; i < 4; i++) {
    double direction[4] = {0};
    direction[i] = 1;
    failures += fabs(g[i] - cos(x[i] + i)) > 1e-14 || fabs(tangent(x, direction) - g[i]) > 1e-14;
  }
  return failures;
}

int main(void) {
  const double x[4] = {0.9, 0.6, 0.4, 1.1};
  written = read_back = malloc(sizeof x);
  // Pieces cannot be added to a shadow that holds something already, so these start from zero.
  return CHECK(under_another_name, 4, x) +
             wrong_slopes(split_at_4_gradient, split_at_4_tangent, x) +
             wrong_slopes(split_at_13_gradient, split_at_13_tangent, x) !=
         0;
}

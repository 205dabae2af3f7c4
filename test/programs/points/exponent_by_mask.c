// Setting bits of a normal float's exponent scales it by a power of two.
#include "derive.h"
#include <stdint.h>

static double raised(const double *x) {
  uint64_t bits;
  double scaled;
  memcpy(&bits, x, sizeof bits);
  bits |= 0x3FF0000000000000;
  memcpy(&scaled, &bits, sizeof bits);
  return scaled * scaled;
}

static double raised_and_negated(const double *x) {
  float narrow = (float)x[0];
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  bits |= 0xBF800000;
  memcpy(&narrow, &bits, sizeof bits);
  return narrow * x[0];
}

DERIVE(raised)
DERIVE(raised_and_negated)

static const double at = 0.375, one = 1;

// Each function is c x^2 near that point.
#define CHECK_SQUARE(f, c)                                                                         \
  ({                                                                                               \
    double slope = 0;                                                                              \
    f##_gradient(&at, &slope);                                                                     \
    const double second =                                                                          \
        __enzyme_fwddiff((void *)f##_tangent, enzyme_dup, &at, &one, enzyme_const, &one);          \
    named_failures(#f, (slope != 2 * (c) * at) + (f##_tangent(&at, &one) != 2 * (c) * at) +        \
                           !(fabs(second - 2 * (c)) < 1e-5));                                      \
  })

int main(void) { return CHECK_SQUARE(raised, 16) + CHECK_SQUARE(raised_and_negated, -4); }

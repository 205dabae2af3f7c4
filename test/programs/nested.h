/* Checks the four nestings of the two modes on a function of one array, against differences of
   its gradient, which is itself held against differences of its value. */
#ifndef NESTED_H
#define NESTED_H

#include "derive.h"

enum { MOST_INPUTS = 64 };
static double nested_direction[MOST_INPUTS];

/* Each `slope` is the derivative along the direction, so its gradient is a Hessian's product. */
#define DERIVE_TWICE(f)                                                                            \
  DERIVE(f)                                                                                        \
  static double f##_reverse_slope(const double *x) {                                               \
    double g[MOST_INPUTS] = {0}, slope = 0;                                                        \
    f##_gradient(x, g);                                                                            \
    for (int i = 0; i < MOST_INPUTS; i++)                                                          \
      slope += g[i] * nested_direction[i];                                                         \
    return slope;                                                                                  \
  }                                                                                                \
  static double f##_forward_slope(const double *x) { return f##_tangent(x, nested_direction); }    \
  DERIVE(f##_reverse_slope)                                                                        \
  DERIVE(f##_forward_slope)

#define CHECK_TWICE(f, n, x)                                                                       \
  (check_fill(n, nested_direction),                                                                \
   CHECK(f, n, x) + CHECK(f##_reverse_slope, n, x) + CHECK(f##_forward_slope, n, x))

#endif

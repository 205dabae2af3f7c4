/* Checks both modes of a function of one array against differences. */
#ifndef DERIVE_H
#define DERIVE_H

#include "check.h"

#define DERIVE(f)                                                                                  \
  static void f##_gradient(const double *x, double *g) {                                           \
    __enzyme_autodiff((void *)f, enzyme_dup, x, g);                                                \
  }                                                                                                \
  static double f##_tangent(const double *x, const double *v) {                                    \
    return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);                                          \
  }

static inline int named_failures(const char *name, int failures) {
  if (failures)
    printf("in %s\n", name);
  return failures;
}

#define CHECK(f, n, x) named_failures(#f, check(n, x, f, f##_gradient, f##_tangent))
/* For a function that computes in single precision. */
#define CHECK_SINGLE(f, n, x)                                                                      \
  named_failures(#f, check_with(n, x, f, f##_gradient, f##_tangent, 2e-2, 1e-3))

#endif

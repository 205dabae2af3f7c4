/* Checks both modes of a function with one thread, with two, and with more than there are cores. */
#ifndef THREADS_H
#define THREADS_H

#include "derive.h"

#include <omp.h>

static inline int check_threads(const char *name, int n, const double *x, value_fn value,
                                gradient_fn gradient, tangent_fn tangent, int is_single) {
  const int counts[] = {1, 2, 5, omp_get_num_procs() + 1};
  int failures = 0;
  for (int k = 0; k < 3 + (counts[3] > 5); k++) {
    omp_set_num_threads(counts[k]);
    if (is_single ? check_with(n, x, value, gradient, tangent, 2e-2, 1e-3)
                  : check(n, x, value, gradient, tangent))
      printf("in %s with %d threads\n", name, counts[k]), failures++;
  }
  return failures;
}

#define CHECK_THREADS(f, n, x) check_threads(#f, n, x, f, f##_gradient, f##_tangent, 0)
#define CHECK_THREADS_SINGLE(f, n, x) check_threads(#f, n, x, f, f##_gradient, f##_tangent, 1)

#endif

/* When an iteration towards a fixed point ends. Nothing here is for users. */
#ifndef LIGASE_CONVERGENCE_H
#define LIGASE_CONVERGENCE_H

#include <float.h>
#include <stddef.h>

/* How far the result of a solver may be from the root, by default. */
#define LIGASE_DETAIL_ROOT_TOLERANCE 1e-5

struct ligase_detail_iteration {
  /* The relative change at which it ends. With 0 it ends where rounding stops its progress. */
  double tolerance;
  long most_steps;
  /* The precision of the unknowns. */
  double epsilon;

  long steps, step_of_least;
  double least_change, largest_size;
  int has_converged;
};

static inline struct ligase_detail_iteration
ligase_detail_begin_iteration(double tolerance, long most_steps, double epsilon) {
  const struct ligase_detail_iteration begun = {
      tolerance, most_steps > 0 ? most_steps : 1000000, epsilon, 0, 0, 0, 0, 0};
  return begun;
}

/* Takes note of a step from x to next, and returns whether another is due. */
static inline int ligase_detail_goes_on(struct ligase_detail_iteration *it, size_t n,
                                        const double *x, const double *next) {
  double size = 0, change = 0;
  for (size_t i = 0; i < n; i++) {
    const double moved = __builtin_fabs(next[i] - x[i]);
    size = __builtin_fabs(next[i]) > size ? __builtin_fabs(next[i]) : size;
    change = moved > change || !(moved <= DBL_MAX) ? moved : change;
  }
  it->steps++;
  if (!(change <= DBL_MAX))
    return 0;
  /* A solution of zero has no size of its own. */
  it->largest_size = size > it->largest_size ? size : it->largest_size;
  size += it->epsilon * it->largest_size;
  if (it->steps == 1 || change < it->least_change) {
    it->least_change = change;
    it->step_of_least = it->steps;
  }
  /* A slow iteration takes many steps to show its progress through the noise. */
  const int has_stalled = it->steps - it->step_of_least > 10 + it->steps / 10;
  it->has_converged = change <= (it->tolerance > 0 ? it->tolerance : it->epsilon) * size ||
                      (has_stalled && change <= 4096 * it->epsilon * size);
  return !it->has_converged && it->steps < it->most_steps;
}

#endif

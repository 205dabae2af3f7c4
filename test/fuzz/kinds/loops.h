/* What the cases of `loops` start with. */
#ifndef FUZZ_LOOPS_H
#define FUZZ_LOOPS_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

double cblas_ddot(int n, const double *x, int incx, const double *y, int incy);
void cblas_daxpy(int n, double alpha, const double *x, int incx, double *y, int incy);

/* An array has N rows of M. The inputs are M * M parameters, and then the caller's state. */
enum { N = 7, M = 3, ARRAY = N * M, PARAMETERS = M * M, STATE = 2 * ARRAY + 2 };

/* The compiler cannot know these. */
extern int rows, columns, zero;
extern double data[ARRAY];
#ifdef PART_FUNCTIONS
int rows = N, columns = M, zero = 0;
double data[ARRAY] = {0.3, -0.8, 0.5,  1.1,  0.7, -0.4, -0.9, 0.6, 0.2,  -1.2, 0.9,
                      0.4, 0.8,  -0.3, -0.6, 1.0, 0.5,  -0.7, 0.2, -0.5, 1.3};
#endif

/* Memory of the caller's that a case reads and writes. What is left there counts as a result. */
struct state {
  double at[STATE];
};

static inline struct state state_in(const double *inputs) {
  struct state copy;
  memcpy(copy.at, inputs + PARAMETERS, sizeof copy.at);
  return copy;
}

/* The weight of each entry in the result, times `factor`. */
static inline struct state weights(double factor) {
  struct state found;
  for (int k = 0; k < STATE; k++)
    found.at[k] = factor * 0.1 * (1 + k % 5) * (k % 3 ? 1 : -1);
  return found;
}

static inline double weigh(const struct state *of) {
  const struct state by = weights(1);
  double sum = 0;
  for (int k = 0; k < STATE; k++)
    sum += by.at[k] * of->at[k];
  return sum;
}

static inline void add_adjoints(double *adjoints, const struct state *shadow) {
  for (int k = 0; k < STATE; k++)
    adjoints[PARAMETERS + k] += shadow->at[k];
}

#endif

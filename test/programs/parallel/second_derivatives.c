// flags: -fopenmp -lopenblas -Werror
// levels: O0 O2 O3 TSan
// A second derivative runs on all threads, unless both of its levels are in reverse mode.
#include "threads.h"

#include <cblas.h>

enum { SIZE = 6, CELLS = 23, MOST_THREADS = 256 };
static volatile int cells = CELLS;
static double direction[SIZE], workspace[CELLS];
static int has_run[MOST_THREADS];

static double likelihood(const double *x) {
  const int count = cells;
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < count; i++) {
    double score = x[i % SIZE];
    for (int k = 0; k < count / 4; k++)
      score += x[k] * x[k + 1] * cos(i + k);
    total += log1p(exp(score));
    has_run[omp_get_thread_num() % MOST_THREADS] = 1;
  }
  return total;
}

// Each step's adjoint consumes what other threads have added. One array has no shadow of its own.
static double diffusion(const double *x) {
  const int count = cells;
  double u[CELLS], total = 0;
  for (int i = 0; i < count; i++)
    u[i] = workspace[i] = x[i % SIZE];
#pragma omp parallel
  for (int step = 0; step < 4; step++) {
    const double *now = step % 2 ? workspace : u;
    double *next = step % 2 ? u : workspace;
#pragma omp for
    for (int i = 1; i < count - 1; i++)
      next[i] = now[i] + 0.2 * now[i] * (now[i + 1] - now[i - 1]);
  }
  for (int i = 0; i < count; i++)
    total += sin(u[i] + i);
  return total;
}

// Routines, moves and long doubles add to shared shadows under a lock, beside plain sums.
static double locked(const double *x) {
  long double wide[] = {x[0], x[1]};
  double total = 0;
#pragma omp parallel for reduction(+ : total) schedule(dynamic)
  for (int i = 0; i < cells / 3; i++) {
    double own[SIZE];
    memcpy(own, x, cells / 4 * sizeof *own);
    cblas_dscal(2, x[i % SIZE], own, 1);
#pragma omp parallel for reduction(+ : total) num_threads(2)
    for (int k = 0; k < 2; k++)
      total += sin(own[k] * cblas_ddot(3, x + k, 1, own, 1)) * (double)wide[k];
  }
  return total;
}

// The gradient of `slope` is the product of the Hessian with the direction.
#define DERIVE_TWICE(f)                                                                            \
  DERIVE(f)                                                                                        \
  static double f##_slope(const double *x) { return f##_tangent(x, direction); }                   \
  DERIVE(f##_slope)                                                                                \
  static void f##_product(const double *x, double *product) {                                      \
    double g[SIZE] = {0}, other[SIZE] = {0}, ones[SIZE] = {1, 1};                                  \
    __enzyme_fwddiff((void *)f##_gradient, enzyme_width, 2, x, ones, direction, g, other,          \
                     product);                                                                     \
  }
#define CHECK_TWICE(f, x)                                                                          \
  (CHECK_THREADS(f##_slope, SIZE, x) + check_threads(#f, SIZE, x, f##_slope, f##_product, NULL, 0))

extern int enzyme_width;
DERIVE_TWICE(likelihood)
DERIVE_TWICE(diffusion)
DERIVE_TWICE(locked)

static int check_three_run(gradient_fn derivative, const double *x) {
  double result[SIZE] = {0};
  memset(has_run, 0, sizeof has_run);
  omp_set_num_threads(3);
  derivative(x, result);
  return check_within("threads that did not run", 3 - has_run[0] - has_run[1] - has_run[2], 0);
}

int main(void) {
  double x[SIZE], point[SIZE];
  check_fill(SIZE, point), check_fill(SIZE, direction);
  for (int i = 0; i < SIZE; i++)
    x[i] = 0.5 * point[i];
  omp_set_max_active_levels(2);
  return CHECK_TWICE(likelihood, x) + CHECK_TWICE(diffusion, x) + CHECK_TWICE(locked, x) +
             check_three_run(likelihood_product, x) +
             check_three_run(likelihood_slope_gradient, x) !=
         0;
}

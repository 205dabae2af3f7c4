// flags: -fopenmp -Werror -lopenblas
// levels: O0 O2 TSan
// Regions under lanes, split mode, custom rules and second derivatives, and requests inside a region.
#include "threads.h"

#include <cblas.h>
#include <ligase/ligase.h>

enum { N = 5, MANY = 23 };
extern int enzyme_nofree;
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);

static void stages(const double *x, double *y) {
  double middle[MANY];
#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < MANY; i++)
      middle[i] = sin(x[i % N] * x[0] + cblas_ddot(2, x, 1, x + i % 3, 1) + i);
#pragma omp for reduction(+ : y[ : 2])
    for (int i = 0; i < MANY; i++)
      y[i % 2] += middle[i] * middle[MANY - 1 - i] * x[1];
  }
}

static double first(const double *x) {
  double y[2] = {0};
  return stages(x, y), y[0];
}

static double second(const double *x) {
  double y[2] = {0};
  return stages(x, y), y[1];
}

static void both_in_lanes(const double *x, double *g) {
  double y[2] = {0}, seeds[2][2] = {{1, 0}, {0, 1}}, other[N] = {0}, want[N], at[N];
  __enzyme_autodiff((void *)stages, enzyme_width, 2, enzyme_dup, x, g, other, enzyme_dup, y,
                    seeds[0], seeds[1]);
  check_differences(second, N, memcpy(at, x, sizeof at), 1e-4, want);
  g[0] += check_within("the second lane", check_distance(N, other, want), 1e-7);
}

static double tangent_in_lanes(const double *x, const double *v) {
  double y[2] = {0}, tangents[2][2] = {{0}};
  __enzyme_fwddiff((void *)stages, enzyme_width, 2, enzyme_dup, x, x, v, enzyme_dup, y, tangents[0],
                   tangents[1]);
  return tangents[1][0];
}

// The second half starts in a region, where libomp grants it one thread of the three. And it runs
// twice.
static void in_halves(const double *x, double *g) {
  double y[2] = {0}, seed[2] = {0};
  void *tape = __enzyme_augmentfwd((void *)stages, enzyme_dup, x, g, enzyme_dup, y, seed);
  seed[0] = 0.25;
  __enzyme_reverse((void *)stages, enzyme_nofree, enzyme_dup, x, g, enzyme_dup, y, seed, tape);
  seed[0] = 0.75;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1)
    __enzyme_reverse((void *)stages, enzyme_dup, x, g, enzyme_dup, y, seed, tape);
}

static void from_each_thread(const double *x, double *g) {
#pragma omp parallel for reduction(+ : g[ : N])
  for (int k = 0; k < 4; k++) {
    double own[N] = {0};
    __enzyme_autodiff((void *)first, enzyme_dup, x, own);
    for (int i = 0; i < N; i++)
      g[i] += own[i] / 4;
  }
}

static double cube(const double *x) { return *x * *x * *x; }

typedef struct {
  void *tape;
  double value;
} Halfway;

static Halfway cube_first(const double *x, double *dx) { return (Halfway){dx, cube(x)}; }

static void cube_second(const double *x, double *dx, double seed, void *tape) {
  *dx += tape == dx ? 3 * *x * *x * seed : NAN;
}

void *__enzyme_register_gradient_cube[] = {(void *)cube, (void *)cube_first, (void *)cube_second};

static double with_rule(const double *x) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 200; i++)
    total += cube(x + i % N) * x[(i + 1) % N];
  return total;
}

static double derivative_of_wave(double a, int i) {
  return __enzyme_fwddiff((void *)sin, a * i, 1.0);
}

static double holds_requests(const double *x) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < MANY; i++)
    total += derivative_of_wave(x[i % N], i);
  return total;
}

// Its tangent and its gradient are second derivatives of a region.
static double slope_of_first(const double *x) {
  double g[N] = {0};
  __enzyme_autodiff((void *)first, enzyme_dup, x, g);
  return g[0] * g[1] + g[4] + __enzyme_fwddiff((void *)second, enzyme_dup, x, g);
}

DERIVE(slope_of_first)
DERIVE(with_rule)
DERIVE(holds_requests)

int main(void) {
  const double x[N] = {0.4, -0.3, 0.7, 0.2, -0.8};
  int failures = named_failures("lanes", check(N, x, first, both_in_lanes, tangent_in_lanes));
  failures += named_failures("halves", check(N, x, first, in_halves, NULL));
  failures += check_threads("each thread", N, x, first, from_each_thread, NULL, 0);
  failures += CHECK(slope_of_first, N, x);
  return failures + CHECK_THREADS(with_rule, N, x) + CHECK_THREADS(holds_requests, N, x) != 0;
}

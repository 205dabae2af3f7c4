// flags: -fopenmp -Werror
// levels: O0 O3 LTO
// Ways of using OpenMP that have no rule of their own.
#include "threads.h"

#include <stdatomic.h>

enum { N = 7, MANY = 33 };

static double term(const double *x, int i) { return sin(x[i % N] * x[(3 * i + 1) % N] + i); }

static double scan(const double *x) {
  double sum = 0, y[MANY];
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < MANY; i++) {
    sum += term(x, i);
#pragma omp scan inclusive(sum)
    y[i] = sum * sum;
  }
  return y[3] * y[MANY - 1];
}

// These calls of libomp synchronise.
static double pipeline(const double *x) {
  double y[MANY] = {x[0]};
#pragma omp parallel for ordered(1) schedule(static, 1)
  for (int i = 1; i < MANY; i++) {
#pragma omp ordered depend(sink : i - 1)
    y[i] = sin(y[i - 1] + term(x, i));
#pragma omp ordered depend(source)
  }
  return y[MANY - 1] * y[5];
}

static double behind_a_flag(const double *x) {
  double message = 0, total = 0;
  atomic_int is_ready = 0;
#pragma omp parallel num_threads(2) reduction(+ : total)
  {
    if (omp_get_thread_num() == 0) {
      message = term(x, 1);
      atomic_store_explicit(&is_ready, 1, memory_order_release);
    }
    while (!atomic_load_explicit(&is_ready, memory_order_acquire))
      ;
    total += message * message / omp_get_num_threads();
  }
  return total;
}

static double descend(const double *x, int depth) {
  if (depth == 0)
    return term(x, 2);
  double total = 0, own[N];
  for (int i = 0; i < N; i++)
    own[i] = x[i] * x[(i + depth) % N] + 0.3;
#pragma omp parallel for reduction(+ : total) num_threads(2)
  for (int i = 0; i < 3; i++)
    total += descend(own, depth - 1) * own[i];
  return total;
}

static double recursion(const double *x) { return descend(x, 3); }

static double region_for_each_step(const double *x) {
  double u[2][MANY];
  for (int i = 0; i < MANY; i++)
    u[0][i] = u[1][i] = term(x, i);
  for (int step = 0; step < 10; step++) {
    const double *now = u[step % 2];
#pragma omp parallel for
    for (int i = 1; i < MANY - 1; i++)
      u[1 - step % 2][i] = now[i] + x[0] * (now[i - 1] - 2 * now[i] + now[i + 1]);
  }
  return u[0][7] * u[0][20];
}

static double slices_of_scratch(const double *x) {
  const int threads = omp_get_max_threads();
  double *scratch = calloc((size_t)threads * (N + 1), sizeof *scratch), total = 0;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < MANY; i++) {
    double *own = scratch + (size_t)(N + 1) * omp_get_thread_num();
    for (int k = 0; k < N; k++)
      own[k] = x[k] * term(x, i);
    for (int k = 1; k < N; k++)
      own[k] += own[k - 1] * own[0];
    own[N] += own[N - 1];
  }
  for (int t = 0; t < threads; t++)
    total += scratch[t * (N + 1) + N];
  free(scratch);
  return total;
}

// A region that never leads to a return has no derivative, but must still have its threads.
static double exits(const double *x) {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += x[0] > 0;
  if (x[0] > 0) {
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads += x[1] < 0;
    exit(threads != 5);
  }
  return x[0] * x[1];
}

DERIVE(scan)
DERIVE(pipeline)
DERIVE(behind_a_flag)
DERIVE(recursion)
DERIVE(region_for_each_step)
DERIVE(slices_of_scratch)

int main(void) {
  double x[N] = {0.4, -0.3, 0.7, 0.2, -0.8, 0.5, -0.6}, g[N] = {0};
  omp_set_max_active_levels(2);
  int failures = CHECK_THREADS(scan, N, x) + CHECK_THREADS(pipeline, N, x);
  failures += CHECK(behind_a_flag, N, x) + CHECK(recursion, N, x);
  failures += CHECK_THREADS(region_for_each_step, N, x) + CHECK_THREADS(slices_of_scratch, N, x);
  if (failures == 0)
    __enzyme_autodiff((void *)exits, x, g);
  return 1;
}

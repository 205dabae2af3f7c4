// flags: -fopenmp -latomic -Werror
// levels: O0 O2 O3 TSan
// Each construct and clause of OpenMP that has a derivative.
#include "threads.h"

#include <complex.h>

enum { N = 7, MANY = 41 };

static double term(const double *x, int i) { return sin(x[i % N] * x[(3 * i + 1) % N] + i); }

static double schedules(const double *x) {
  double a = 0, b = 0, c = 0, d = 0, e = 0;
#pragma omp parallel
  {
#pragma omp for schedule(static, 3) reduction(+ : a) nowait
    for (int i = 0; i < MANY; i++)
      a += term(x, i);
#pragma omp for schedule(dynamic, 2) reduction(+ : b)
    for (long i = 0; i < MANY; i++)
      b += term(x, (int)i + 1);
#pragma omp for schedule(guided) reduction(+ : c)
    for (unsigned i = MANY; i > 0; i--)
      c += a * term(x, (int)i) / 10;
#pragma omp for schedule(runtime) collapse(2) reduction(+ : d)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        d += x[i] * cos(b * x[j] / 5);
#pragma omp for simd reduction(+ : e)
    for (int i = 0; i < N; i++)
      e += x[i] * x[i] * d;
  }
  return a + b * c + d + e;
}

static double reductions(const double *x) {
  double product = x[0], most = -9, least = 9, bins[3] = {x[1], 0, 0};
  double complex z = x[2];
  long double wide = 0;
  int count = 0;
#pragma omp parallel for reduction(* : product) reduction(max : most) reduction(min : least)       \
    reduction(+ : bins[ : 3], z, wide, count)
  for (int i = 0; i < N; i++) {
    product *= 1 + x[i] / 2;
    most = fmax(most, x[i] * x[0]);
    least = x[i] < least ? x[i] : least;
    bins[i % 3] += term(x, i);
    z += x[i] * (1 + 2 * I) * x[1];
    wide += x[i] * (long double)x[2];
    count += x[i] > 0;
  }
  return product * most + least * bins[0] + bins[1] * bins[2] + creal(z) * cimag(z) +
         (double)wide * count;
}

typedef struct {
  double weight;
  float bias;
  int power;
} Settings;

static double clauses(const double *x) {
  double scale = x[0] * x[1], scratch = 0, last = 0, table[3] = {x[2], x[3], x[4]}, y[MANY];
  Settings settings = {x[5], 0.5F, 2};
#pragma omp parallel for firstprivate(scale, table, settings) private(scratch) lastprivate(last)
  for (int i = 0; i < MANY; i++) {
    scratch = term(x, i) * table[i % 3];
    y[i] = last = scale * scratch + pow(settings.weight + settings.bias, settings.power);
  }
  double total = last;
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < MANY; i++)
    total += y[i] * y[i];
  return total;
}

static double singles(const double *x) {
  float scale = (float)x[0], y[N], total = 0;
  for (int i = 0; i < N; i++)
    y[i] = (float)x[i];
#pragma omp parallel for firstprivate(scale) reduction(+ : total)
  for (int i = 0; i < MANY; i++)
    total += scale * y[i % N] * y[(i + 2) % N];
  return total;
}

static double phases(const double *x) {
  double y[N], mean = 0, first = 0, left = 0, right = 0, total = 0;
#pragma omp parallel
  {
    for (int i = omp_get_thread_num(); i < N; i += omp_get_num_threads())
      y[i] = term(x, i);
#pragma omp barrier
#pragma omp single
    for (int i = 0; i < N; i++)
      mean += y[i] / N;
#pragma omp masked
    first = mean * y[0];
#pragma omp sections
    {
#pragma omp section
      left = sin(mean * x[1]);
#pragma omp section
      right = cos(mean * y[2]);
    }
#pragma omp for reduction(+ : total)
    for (int i = 0; i < N; i++)
      total += (y[i] - mean) * (y[i] - left) * (right + first);
  }
  return total;
}

// The result does not depend on the order of the sections, but each one's adjoint does.
static double sections_in_any_order(const double *x) {
  double product = 1, other = 1, locked = 1, chain = 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel for schedule(dynamic) ordered
  for (int i = 0; i < MANY; i++) {
    const double t = term(x, i) / 5;
#pragma omp critical
    product *= 1 + t;
#pragma omp critical(named)
    other = other / (1 + t * t);
    omp_set_lock(&lock);
    locked += locked * t / 2;
    omp_unset_lock(&lock);
#pragma omp ordered
    chain = sin(chain + t);
  }
  omp_destroy_lock(&lock);
  return product + other + locked + chain;
}

static double atomic_sums(const double *x) {
  double bins[3] = {x[0], 0, 0}, total = 0;
  int next = 0;
#pragma omp parallel
  {
    for (int i = 0;;) {
#pragma omp atomic capture
      i = next++;
      if (i >= MANY)
        break;
#pragma omp atomic
      bins[i % 3] += term(x, i);
#pragma omp atomic
      bins[(i + 1) % 3] -= x[i % N];
    }
#pragma omp barrier
#pragma omp for
    for (int i = 0; i < 3; i++)
#pragma omp atomic
      total += bins[i] * bins[(i + 1) % 3];
  }
  return total;
}

static double other_atomics(const double *x) {
  double product = 1, sum = 0, most = -9, written = 0, areas = 0;
#pragma omp parallel for reduction(+ : areas)
  for (int i = 0; i < MANY; i++) {
    const double t = term(x, i) / 5;
    double before = 0, fixed = 0;
#pragma omp atomic
    product *= 1 + t;
#pragma omp atomic capture
    {
      before = sum;
      sum += t;
    }
#pragma omp atomic compare
    most = most < t ? t : most;
#pragma omp atomic write
    written = x[0] * x[1];
#pragma omp atomic read
    fixed = written;
    areas += t * (before + t / 2) + fixed * t;
  }
  return product + sum + most + areas;
}

static double by_condition(const double *x, int count) {
  double total = 0;
#pragma omp parallel for if (count > N) reduction(+ : total)
  for (int i = 0; i < count; i++)
    total += term(x, i);
  return total;
}

static void orphan(const double *x, double *y) {
#pragma omp for
  for (int i = 0; i < N; i++)
    y[i] = term(x, i) * y[i];
}

static double nesting(const double *x) {
  double y[N], total = 0;
  memcpy(y, x, sizeof y);
  orphan(x, y);
#pragma omp parallel
  orphan(x, y);
#pragma omp parallel for reduction(+ : total) num_threads(2)
  for (int k = 0; k < 3; k++) {
    double own[N];
    for (int i = 0; i < N; i++)
      own[i] = y[i] * x[k];
    total += by_condition(own, 4 + 5 * k) * own[k];
  }
  return total;
}

static double broadcasts(const double *x) {
  double total = 0;
#pragma omp parallel
  for (int round = 0; round < 2; round++) {
    double scale, pair[2];
    int shift;
#pragma omp single copyprivate(scale, pair)
    scale = term(x, round), pair[0] = x[0] * x[1], pair[1] = x[2];
#pragma omp single copyprivate(shift)
    shift = round + 1;
#pragma omp for reduction(+ : total)
    for (int i = 0; i < N; i++)
      total += scale * pair[i % 2] * term(x, i + shift);
  }
  return total;
}

static double inner_broadcast(const double *x, int i) {
  double total = 0;
#pragma omp parallel num_threads(2) reduction(+ : total)
  {
    double own;
#pragma omp single copyprivate(own)
    own = term(x, i);
    total += own / omp_get_num_threads();
  }
  return total;
}

// Inner teams broadcast while the outer team's source already waits at its own.
static double nested_broadcasts(const double *x) {
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
    double own;
    for (int i = 0; i < 2 * omp_get_thread_num(); i++)
      total += inner_broadcast(x, i);
#pragma omp single copyprivate(own)
    own = inner_broadcast(x, 5) * x[0];
    total += own;
  }
  return total;
}

static double kept[2];
#pragma omp threadprivate(kept)

static double thread_private(const double *x) {
  double total = 0;
  kept[0] = x[0] * x[1];
#pragma omp parallel for copyin(kept) reduction(+ : total)
  for (int i = 0; i < MANY; i++) {
    kept[1] = term(x, i);
    total += sin(kept[0] * kept[1]);
  }
  return total;
}

DERIVE(schedules)
DERIVE(reductions)
DERIVE(clauses)
DERIVE(nested_broadcasts)
DERIVE(singles)
DERIVE(phases)
DERIVE(sections_in_any_order)
DERIVE(atomic_sums)
DERIVE(other_atomics)
DERIVE(nesting)
DERIVE(broadcasts)
DERIVE(thread_private)

int main(void) {
  const double x[N] = {0.4, -0.3, 0.7, 0.2, -0.8, 0.5, -0.6};
  omp_set_max_active_levels(2);
  int failures = CHECK_THREADS(schedules, N, x) + CHECK_THREADS(reductions, N, x);
  failures += CHECK_THREADS(clauses, N, x) + CHECK_THREADS_SINGLE(singles, N, x);
  failures += CHECK_THREADS(phases, N, x) + CHECK_THREADS(sections_in_any_order, N, x);
  failures += CHECK_THREADS(atomic_sums, N, x) + CHECK_THREADS(other_atomics, N, x);
  failures += CHECK_THREADS(broadcasts, N, x) + CHECK_THREADS(nested_broadcasts, N, x);
  return failures + CHECK_THREADS(nesting, N, x) + CHECK_THREADS(thread_private, N, x) != 0;
}

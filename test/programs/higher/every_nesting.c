// Second derivatives of plain code in all four nestings: records, globals, recursion and the heap.
#include "nested.h"

enum { N = 6 };

typedef struct {
  int count;
  double weight, *values;
} Record;

static double scratch[N], *grown;

__attribute__((noinline)) static double product(const Record *r, int from) {
  return from == r->count ? r->weight : sin(r->values[from]) * product(r, from + 1) + r->weight;
}

static double records(const double *x) {
  Record *all = malloc(N * sizeof *all), *moved = malloc(N * sizeof *moved);
  double sum = 0;
  for (int i = 0; i < N; i++) {
    all[i] = (Record){i + 1, x[i], malloc((i + 1) * sizeof(double))};
    for (int j = 0; j <= i; j++)
      all[i].values[j] = x[i] * x[j];
  }
  memcpy(moved, all, N * sizeof *all);
  free(all);
  for (int i = 0; i < N; i++) {
    sum += pow(2 + moved[i].weight, product(moved + i, 0));
    free(moved[i].values);
  }
  free(moved);
  return sum;
}

__attribute__((noinline)) static void fill(const double *x, int round) {
  for (int i = 0; i < N; i++)
    grown[i] = scratch[i] = x[i] * (round ? scratch[(i + 1) % N] : x[0]);
}

static double globals(const double *x) {
  double sum = 0, term = 1;
  for (int round = 0; round < 3; round++) {
    fill(x, round);
    for (int i = 0; i < N; i++)
      sum += cos(grown[i] + scratch[N - 1 - i]);
  }
  while (term > 1e-18)
    sum += term *= 0.1 * (1.5 + sin(x[1]));
  return sum;
}

/* The optimiser gives these loops several exits, so their reverse has several entries. */
static void rates(int n, const double *x, const double *y, double *slope) {
  slope[0] = x[0];
  for (int i = 1; i < n; i++)
    slope[i] = (1 + x[i]) * y[i - 1] - y[i];
}

static volatile int length = N;
static double stages(const double *x) {
  const int n = length;
  double *y = malloc(6 * n * sizeof *y), *at = y + n, *k = at + n, sum = 0;
  for (int i = 0; i < n; i++)
    y[i] = 1;
  for (int step = 0; step < 100; step++) {
    rates(n, x, y, k);
    for (int s = 1; s < 4; s++) {
      for (int i = 0; i < n; i++)
        at[i] = y[i] + (s == 3 ? 0.02 : 0.01) * k[(s - 1) * n + i];
      rates(n, x, at, k + s * n);
    }
    for (int i = 0; i < n; i++)
      y[i] += 0.003 * (k[i] + 2 * k[n + i] + 2 * k[2 * n + i] + k[3 * n + i]);
  }
  for (int i = 0; i < n; i++)
    sum += y[i] * y[i];
  free(y);
  return sum;
}
DERIVE(stages)
static double stages_slope(const double *x) {
  double g[N] = {0};
  stages_gradient(x, g);
  return g[1] + g[3];
}
DERIVE(stages_slope)

/* Two inner requests in one outer, which must not find each other's leavings. */
DERIVE_TWICE(records)
DERIVE_TWICE(globals)
static double both_slopes(const double *x) {
  return globals_reverse_slope(x) * globals_reverse_slope(x);
}
DERIVE(both_slopes)

int main(void) {
  double x[N];
  check_fill(N, x);
  grown = malloc(N * sizeof *grown);
  const int failures = CHECK_TWICE(records, N, x) + CHECK_TWICE(globals, N, x);
  return failures + CHECK(stages_slope, N, x) + CHECK(both_slopes, N, x) != 0;
}

// Times a small gradient whose scratch space has no shadow, beside one with a local array.
// Exits with 1 if a gradient differs, or a ratio is over its limit. See docs/benchmarks.md.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void __enzyme_autodiff(void *, ...);

enum { SIZE = 16, CALLS = 200000, ROUNDS = 9, LIMIT = 5 };

int size = SIZE;
double *behind_global, large_global[4 << 20];

static inline double through(double *work, const double *x) {
  double sum = 0;
  for (int i = 0; i < size; i++)
    work[i] = sin(x[i]);
  for (int i = 0; i < size; i++)
    sum += work[i] * work[size - 1 - i];
  return sum;
}

static double in_local(const double *x) {
  double work[SIZE];
  return through(work, x);
}
static double in_heap(const double *x) { return through(behind_global, x); }
static double in_large(const double *x) { return through(large_global, x); }

static void local(const double *x, double *dx) { __enzyme_autodiff((void *)in_local, x, dx); }
static void heap(const double *x, double *dx) { __enzyme_autodiff((void *)in_heap, x, dx); }
static void large(const double *x, double *dx) { __enzyme_autodiff((void *)in_large, x, dx); }

typedef struct {
  const char *name;
  void (*volatile gradient)(const double *, double *);
  double microseconds, dx[SIZE];
} Way;

int main(void) {
  Way ways[] = {{"A local array", local, INFINITY, {0}},
                {"The heap behind a global", heap, INFINITY, {0}},
                {"The start of a global of 32 MB", large, INFINITY, {0}}};
  Way *const end = ways + sizeof ways / sizeof *ways;
  double x[SIZE];
  for (int i = 0; i < SIZE; i++)
    x[i] = 0.1 * (i + 1);
  behind_global = malloc(sizeof x);
  for (int round = 0; round < ROUNDS; round++)
    for (Way *way = ways; way != end; way++) {
      const clock_t start = clock();
      for (int call = 0; call < CALLS; call++)
        way->gradient(x, way->dx);
      const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
      way->microseconds = fmin(way->microseconds, 1e6 * seconds / CALLS);
    }

  int failures = 0;
  puts("| Scratch space | Gradient, µs | Ratio |\n| --- | --- | --- |");
  for (const Way *way = ways; way != end; way++) {
    const double ratio = way->microseconds / ways->microseconds;
    printf("| %s | %.2f | %.2f |\n", way->name, way->microseconds, ratio);
    failures += ratio > LIMIT;
    for (int i = 0; i < SIZE; i++)
      failures += fabs(way->dx[i] / ways->dx[i] - 1) > 1e-9;
  }
  return failures != 0;
}

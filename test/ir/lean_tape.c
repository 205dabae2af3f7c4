// Plain loops tape no more than their adjoints need, though their pointers may alias.
// RUN: %clang -O2 %s -lm -o %t && %t
// RUN: %clang -O3 %s -lm -o %t && %t

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void __enzyme_autodiff(void *, ...);

enum { N = 200, STEPS = 100, ORDER = 8, MINORS = 69281 };

/* The tape's chunks are all that this program gets from here. They are used again, so
   this is the size of the largest tape so far, and up to half as much again. */
static size_t tape_bytes;
void *aligned_alloc(size_t alignment, size_t bytes) {
  void *block;
  tape_bytes += bytes;
  return posix_memalign(&block, alignment, bytes) ? NULL : block;
}

static double rows(int n, const double *a, double *h, double *y) {
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        y[i] += a[i * n + j] * h[j];
    for (int i = 0; i < n; i++)
      h[i] = tanh(y[i]);
  }
  return h[0];
}

static double columns(int n, const double *a, double *h, double *y) {
  for (int step = 0; step < STEPS; step++) {
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        y[i] += a[j * n + i] * h[j];
    for (int i = 0; i < n; i++)
      h[i] = tanh(y[i]);
  }
  return h[0];
}

static double temporaries(int n, const double *a) {
  double sum = 0;
  for (int step = 0; step < STEPS; step++) {
    double *copy = malloc(n * n * sizeof *copy);
    for (int i = 0; i < n * n; i++)
      copy[i] = a[i] + sum;
    sum += copy[step];
    free(copy);
  }
  return sum;
}

static double minor_of(const double *a, int n, int row, unsigned unused) {
  if (row == n - 1)
    return a[row * n + __builtin_ctz(unused)];
  double sum = 0, sign = 1;
  for (int j = 0; j < n; j++)
    if (unused >> j & 1)
      sum += sign * a[row * n + j] * minor_of(a, n, row + 1, unused & ~(1U << j)), sign = -sign;
  return sum;
}

static double memory[2][N * N + 2 * N];
double *volatile primal = memory[0], *volatile shadow = memory[1];
volatile int size = N, order = ORDER;

static int exceeds(const char *name, size_t limit) {
  return tape_bytes > limit && printf("%s: %zu bytes, allowed %zu\n", name, tape_bytes, limit);
}

int main(void) {
  double *a = primal, *da = shadow, *h = a + N * N, *dh = da + N * N;
  const size_t matrix = N * N * sizeof *a;
  __enzyme_autodiff((void *)temporaries, size, a, da);
  int failures = exceeds("temporaries", 2 * matrix);
  __enzyme_autodiff((void *)rows, size, a, da, h, dh, h + N, dh + N);
  failures += exceeds("rows", 10 * matrix);
  __enzyme_autodiff((void *)columns, size, a, da, h, dh, h + N, dh + N);
  failures += exceeds("columns", 10 * matrix);
  __enzyme_autodiff((void *)minor_of, a, da, order, 0, (1U << order) - 1);
  return failures + exceeds("minors", MINORS * 56);
}

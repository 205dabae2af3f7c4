// Two forward sweeps now, their reverse sweeps later and in the same order, not nested: both tapes
// are alive at once, the state has been overwritten in between, and the seeds are not 1.
#include "check.h"

typedef struct {
  void *tape;
  double value;
} Sweep;
Sweep __enzyme_augmentfwd(void *, ...);
double __enzyme_reverse(void *, ...);

enum { N = 4, RATE = 2 * N, SIZE = RATE + 1, SHORT = 3, LONG = 40 };
static int failures;

/* Advances a ring of phases in place; the tape grows with `steps`. */
static double relax(double *phase, double rate, int steps) {
  double order = 0;
  for (int step = 0; step < steps; step++)
    for (int i = 0; i < N; i++)
      phase[i] += rate * sin(phase[(i + 1) % N] - 2 * phase[i]);
  for (int i = 0; i < N; i++)
    order += cos(phase[i] + i);
  return order;
}

static double value(const double *x) {
  double a[N], b[N];
  memcpy(a, x, sizeof a), memcpy(b, x + N, sizeof b);
  return relax(a, x[RATE], SHORT) * exp(relax(b, x[RATE], LONG));
}

/* Each seed needs the result of the other sweep, so neither reverse sweep can run earlier. */
static void gradient(const double *x, double *g) {
  double a[N], b[N];
  memcpy(a, x, sizeof a), memcpy(b, x + N, sizeof b);
  const Sweep first = __enzyme_augmentfwd((void *)relax, enzyme_dup, a, g, x[RATE], SHORT);
  const Sweep second = __enzyme_augmentfwd((void *)relax, enzyme_dup, b, g + N, x[RATE], LONG);
  const double factor = exp(second.value), product = first.value * factor;
  failures += check_within("value", fabs(product - value(x)), 1e-12);
  for (int i = 0; i < N; i++)
    a[i] = b[i] = NAN;
  g[RATE] = __enzyme_reverse((void *)relax, enzyme_dup, a, g, x[RATE], SHORT, factor, first.tape);
  g[RATE] +=
      __enzyme_reverse((void *)relax, enzyme_dup, b, g + N, x[RATE], LONG, product, second.tape);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  x[RATE] = 0.05;
  const int wrong = check(SIZE, x, value, gradient, NULL);
  return wrong + failures != 0;
}

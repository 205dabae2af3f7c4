// Tests for equality that cannot be settled. Each keeps the derivative of the branch that ran, and
// is told of once, if the path has hung on it. The patterns are for builds without -g, and with.
// notes: 'entropy'|c:15: 'sinc'|c:18: 'by_kind'|c:21: 'overridden'|c:25: 'doubled'|c:31:
// notes: 'interpolated'|c:41: 'add_multiple'|c:47: 'quotient'|c:54: 'root'|c:57: 'both'|c:60:
// notes: 'checked'|c:64: 'is_whole'|c:71: 'curved'|c:75:
#include "check.h"

#include <ligase/ligase.h>

#define APART __attribute__((noinline))

static volatile int count = 2;

// The general side has no value there, or only a limit.
APART static double entropy(double p, double y) { return p == 0 ? y : y - p * log(p); }

APART static double sinc(double t, double y) { //
  return t == 0 ? y : y * sin(t) / t;
}
// The two sides are equal at y = 0 by chance.
APART static double by_kind(double kind, double y) { return kind == 0 ? 2 * y : 3 * y + sin(y); }

APART static double overridden(double given, double y) {
  double chosen = y;
  if (given != 0)
    chosen = given;
  return chosen;
}
// The general side would not end.
APART static double doubled(double t, double y) {
  if (t == 0)
    return y;
  while (t < 1)
    t *= 2;
  return y + 0 * t;
}
// It would read past the table.
APART static double interpolated(const double *table, double at) {
  const int knot = (int)at;
  double value = table[knot];
  if (at - knot != 0)
    value += (at - knot) * (table[knot + 1] - value);
  return value;
}
// It would find a null pointer, or an infinity.
APART static void add_multiple(int n, double alpha, const double *x, double *y) {
  if (alpha == 0)
    return;
  for (int i = 0; i < n; i++)
    y[i] += alpha * x[i];
}
// It would divide 0 by 0.
APART static double quotient(double t, double y) { //
  return (t == 0 ? 0 : t / y) + y;
}
// Its slope is infinite.
APART static double root(double t, double y) { return t == 0 ? y : y + cbrt(t); }

APART static double both(double t, double y) { //
  return t == 0 && y == 0 ? 5 * y + 1 : sin(y) / (1 + t * t);
}
// It would stop the program.
APART static double checked(double t, double y) {
  if (t == 0)
    return y;
  if (count < 5)
    abort();
  return y + t;
}
// The outcome is used in another function.
APART static int is_whole(double t) { return floor(t) == t; }
static double stepped(double t, double y) { return is_whole(t) ? 2 * y : y; }

// Only an outer derivative is by t.
APART static double curved(double t, double y) { return t == 0 ? y * y : y * y * sin(t) / t; }
static double curved_slope(double t, double y) {
  return __enzyme_fwddiff((void *)curved, enzyme_const, t, y, 1.0);
}

// None of these is told of.
APART static double marked(double p, double y) {
  return ligase_ignore_derivatives(p) == 0 ? y : y - p * log(p);
}
APART static double half_of_both(double t, double y) { return t == 0 && y == 1 ? 0 : 4 * y; }
APART static double either(double t, double y) { return count == 2 || t == 0 ? 3 * y : sin(y); }
APART static double asserted(double t, double y) {
  if (t != 0)
    abort();
  return 2 * y;
}
APART static double bounded(double t, double y) { return t - INFINITY == -INFINITY ? y : 0; }

static double at_last_knot(double t, double y) {
  double *table = malloc(2 * sizeof *table);
  table[0] = 1, table[1] = y;
  const double value = interpolated(table, 1 + t);
  free(table);
  return value;
}
static const double *volatile no_array;
static double without_array(double t, double y) {
  double sum[2] = {y, 2 * y};
  add_multiple(count, t, no_array, sum);
  return sum[0] + sum[1];
}
static double beside_infinity(double t, double y) {
  double sum[2] = {y, 2 * y};
  add_multiple(count, t, (double[]){INFINITY, 0}, sum);
  return sum[0] + sum[1];
}

struct pair {
  double first, second;
};
struct pair __enzyme_autodiff_pair(void *, ...), __enzyme_fwddiff_pair(void *, ...);
extern int enzyme_primal_return;

static int expect(const char *name, double value, struct pair gradient, struct pair forward,
                  double by_y) {
  if (gradient.first == 0 && gradient.second == by_y && forward.first == value &&
      forward.second == by_y)
    return 0;
  printf("%s: gradient %g %g, value %g and tangent %g\n", name, gradient.first, gradient.second,
         forward.first, forward.second);
  return 1;
}

static volatile double zero = 0;
#define EXPECT(f, by_y)                                                                            \
  expect(#f, f(zero, zero), __enzyme_autodiff_pair((void *)f, zero, zero),                         \
         __enzyme_fwddiff_pair((void *)f, enzyme_primal_return, zero, 1.0, zero, 1.0), by_y)

int main(void) {
  return EXPECT(entropy, 1) + EXPECT(sinc, 1) + EXPECT(by_kind, 2) + EXPECT(overridden, 1) +
         EXPECT(doubled, 1) + EXPECT(at_last_knot, 1) + EXPECT(without_array, 3) +
         EXPECT(beside_infinity, 3) + EXPECT(quotient, 1) + EXPECT(root, 1) + EXPECT(both, 5) +
         EXPECT(checked, 1) + EXPECT(stepped, 2) + EXPECT(curved_slope, 2) + EXPECT(marked, 1) +
         EXPECT(half_of_both, 4) + EXPECT(either, 3) + EXPECT(asserted, 2) + EXPECT(bounded, 1);
}

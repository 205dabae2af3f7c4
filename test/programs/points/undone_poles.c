// A pole that is undone gives its slope or NaN, also if it is a logarithm's or may go unused. One
// that is not used, or that no input moves, makes no NaN.
#include "derive.h"
#include <complex.h>

enum { SIZE = 3 };
int count = SIZE, wanted = 1;
double nothing = 0, masks[SIZE] = {0, -INFINITY, 1};

/* Each of these is smooth where x[0] is 0, with the slope 1 if x[1] is 1. */
static double there_and_back(const double *x) { return exp(x[1] * log(x[0])); }
static double odds(const double *x) { return 1 / (1 + exp(-log(x[0]))); }
static double near_one(const double *x) { return exp(log1p(x[0] - 1)); }
static double complex_way(const double *x) { return creal(cexp(clog(x[0] + I * (x[1] - 1)))); }
static double chosen(const double *x) {
  const double value = 1 / (1 / x[0] + 1);
  return x[1] > 0 ? value : x[2];
}
static double behind_branch(const double *x) {
  const double inverse = 1 / x[0];
  double sum = 0;
  for (int i = 0; i < wanted; i++)
    sum += 1 / (inverse + x[1] + i);
  return sum;
}
__attribute__((noinline)) static void logarithms(const double *x, double *logs) {
  for (int i = 0; i < count; i++)
    logs[i] = log(x[i] * x[1]);
}
static double through_memory(const double *x) {
  double logs[SIZE], sum = 0;
  logarithms(x, logs);
  for (int i = 0; i < count; i++)
    sum += exp(logs[i]);
  return sum;
}
static double kept_if_wanted(const double *x) {
  double inverses[SIZE], sum = 0;
  for (int i = 0; i < count; i++) {
    const double inverse = 1 / x[i];
    inverses[i] = x[1] > 0 ? inverse : 0;
  }
  for (int i = 0; i < count; i++)
    sum += inverses[i];
  return 1 / sum;
}
static double carried_to_use(const double *x) {
  double inverse = 0, sum = 0;
  for (int i = 0; i < count; i++) {
    if (i == wanted + 1)
      sum += 1 / (inverse + x[1]);
    if (i < wanted)
      inverse = 1 / x[i] + x[2];
  }
  return sum;
}

/* These do not depend on their poles. */
static double not_chosen(const double *x) {
  const double zero = x[0] * nothing, inverse = 1 / zero, value = 1 / (inverse + 1);
  const double power = exp(x[1] * log(x[0] - x[0] * wanted));
  double inverses[SIZE], sum = 1;
  for (int i = 0; i < count; i++) {
    const double pivot = x[i] * i, each = 1 / pivot;
    inverses[i] = pivot > 0 ? each : 0;
  }
  for (int i = 0; i < count; i++)
    sum += inverses[i];
  for (int i = 1; i < wanted; i++)
    sum += 1 / (inverse + i);
  return (x[1] < 0 ? value + power : x[2]) + x[0] / sum;
}
static double carried_to_no_use(const double *x) {
  double inverse = 1, sum = 0;
  int i = count - 1;
  do {
    sum += 1 / (inverse + x[i] * x[i]);
    inverse = 1 / (x[i] * i);
  } while (--i >= 0);
  return sum;
}
static double carried_past_top(const double *x) {
  double inverse = 1, sum = 0;
  for (int i = count - 1; i >= 0; i--) {
    sum += 1 / (inverse + x[i] * x[i]);
    inverse = 1 / (x[i] * i);
  }
  return sum;
}
static double carried_past_branch(const double *x) {
  double inverse = 1, logarithm = 0, sum = 0;
  for (int i = 0; i < count; i++) {
    if (i != wanted)
      sum += 1 / (inverse + x[i] * x[i]) + exp(logarithm);
    inverse = 1 / (x[i] * i), logarithm = log(x[i] * i);
  }
  return sum;
}
static double impossible(const double *x) {
  double logs[SIZE], sum = 0;
  for (int i = 0; i < count; i++) {
    double p = 0;
    for (int j = 0; j < count; j++)
      p += i * x[j] * x[i];
    logs[i] = log(p) + x[0] * log(1 - exp(-x[1] * i));
  }
  for (int i = 0; i < count; i++)
    sum += exp(logs[i] + x[2] * masks[i]);
  return log(sum);
}

DERIVE(there_and_back)
DERIVE(odds)
DERIVE(near_one)
DERIVE(complex_way)
DERIVE(chosen)
DERIVE(behind_branch)
DERIVE(through_memory)
DERIVE(kept_if_wanted)
DERIVE(carried_to_use)
DERIVE(not_chosen)
DERIVE(carried_to_no_use)
DERIVE(carried_past_top)
DERIVE(carried_past_branch)
DERIVE(impossible)

static int misses_pole(gradient_fn gradient, tangent_fn tangent) {
  const double x[SIZE] = {0, 1, 3}, first[SIZE] = {1};
  double g[SIZE] = {0};
  gradient(x, g);
  const double slope = tangent(x, first);
  return (!isnan(g[0]) && g[0] != 1) + (!isnan(slope) && slope != 1);
}
#define MISSES_POLE(f) named_failures(#f, misses_pole(f##_gradient, f##_tangent))

int main(void) {
  const double x[SIZE] = {0.7, 1.3, 0.9}, second[SIZE] = {0, 1};
  const int failures = MISSES_POLE(there_and_back) + MISSES_POLE(odds) + MISSES_POLE(near_one) +
                       MISSES_POLE(complex_way) + MISSES_POLE(chosen) + MISSES_POLE(behind_branch) +
                       MISSES_POLE(through_memory) + MISSES_POLE(kept_if_wanted) +
                       CHECK(not_chosen, SIZE, x) + CHECK(carried_to_no_use, SIZE, x) +
                       CHECK(carried_past_top, SIZE, x) + CHECK(carried_past_branch, SIZE, x) +
                       MISSES_POLE(carried_to_use) + CHECK(impossible, SIZE, x) +
                       named_failures("one input", !isfinite(impossible_tangent(x, second)));
  return failures != 0;
}

// Checks a list of expressions in a, b, c and d against differences, with one request in each mode.
// A program defines CASES(X), in which X(expression, a, b, ...) gives each with its point.
#ifndef CASES_H
#define CASES_H

#include "derive.h"

static int chosen;

static double value(const double *x) {
  [[maybe_unused]] const double a = x[0], b = x[1], c = x[2], d = x[3];
  int index = 0;
#define CHOOSE(expression, ...)                                                                    \
  if (chosen == index++)                                                                           \
    return expression;
  CASES(CHOOSE)
  return 0;
}

DERIVE(value)

static int check_each(value_fn f, gradient_fn gradient, tangent_fn tangent) {
  struct Case {
    const char *text;
    double at[4];
  };
#define LIST(expression, ...) {#expression, {__VA_ARGS__}},
  int failures = 0;
  chosen = 0;
  for (const Case &each : std::initializer_list<Case>{CASES(LIST)}) {
    failures += named_failures(each.text, check(4, each.at, f, gradient, tangent));
    chosen++;
  }
  return failures;
}

static int check_cases() { return check_each(value, value_gradient, value_tangent); }

#ifdef WITH_CURVATURES
static double slope(const double *x) {
  const double along[] = {1, 0.7, -0.4, 0.2};
  return value_tangent(x, along);
}

DERIVE(slope)

static int check_curvatures() { return check_each(slope, slope_gradient, slope_tangent); }
#endif

#endif

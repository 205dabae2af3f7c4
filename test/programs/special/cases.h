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

static int check_cases() {
  struct Case {
    const char *text;
    double at[4];
  };
#define LIST(expression, ...) {#expression, {__VA_ARGS__}},
  int failures = 0;
  for (const Case &each : std::initializer_list<Case>{CASES(LIST)}) {
    failures += named_failures(each.text, check(4, each.at, value, value_gradient, value_tangent));
    chosen++;
  }
  return failures;
}

#endif

// The records of rules/Special.td against a table of derivatives up to the third, which slopes.py
// has computed in high precision.
//
// Each record is given to a function that returns the table's value, as a library's would.
// levels: O0 O2
#include "check.h"

#ifndef TABLE
#define TABLE "slopes.inc"
#endif

static double given_value;

#define PARAMETERS_1(a, b, c, d) a
#define PARAMETERS_2(a, b, c, d) a, b
#define PARAMETERS_3(a, b, c, d) a, b, c
#define PARAMETERS_4(a, b, c, d) a, b, c, d
#define LIST(...) {__VA_ARGS__}

#define ROW(...)
#define RECORD(name, count)                                                                        \
  __attribute__((annotate("enzyme_function_like=" #name))) static double like_##name(              \
      PARAMETERS_##count(double a, double b, double c, double d)) {                                \
    return given_value;                                                                            \
  }
#include TABLE
#undef RECORD

enum {
#define RECORD(name, count) AT_##name,
#include TABLE
#undef RECORD
};

static double value(int which, const double *x) {
  switch (which) {
#define RECORD(name, count)                                                                        \
  case AT_##name:                                                                                  \
    return like_##name(PARAMETERS_##count(x[0], x[1], x[2], x[3]));
#include TABLE
#undef RECORD
  default:
    return 0;
  }
}

typedef struct {
  const char *name;
  int which;
  double at[4], value, slopes[4], second, third;
} Row;

static const Row rows[] = {
#undef ROW
#define RECORD(...)
#define ROW(name, at, value, slopes, second, third)                                                \
  {#name, AT_##name, LIST at, value, LIST slopes, second, third},
#include TABLE
};

static double first(int which, const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, which, x, v);
}
static double second(int which, const double *x, const double *v) {
  return __enzyme_fwddiff((void *)first, which, x, v, enzyme_const, v);
}
static double third(int which, const double *x, const double *v) {
  return __enzyme_fwddiff((void *)second, which, x, v, enzyme_const, v);
}

static int differs(const Row *row, const char *what, double got, double want, double allowed) {
  if (fabs(got - want) <= allowed)
    return 0;
  printf("%s at %.17g, %.17g, %.17g, %.17g: %s is %.17g, not %.17g\n", row->name, row->at[0],
         row->at[1], row->at[2], row->at[3], what, got, want);
  return 1;
}

/* The leading ones, which have no derivative. */
static int count_whole_arguments(const Row *row) {
  if (row->which == AT_laguerre || row->which == AT_spherical_harmonic)
    return 2;
  return strstr(row->name, "spherical") || row->which == AT_polygamma || row->which == AT_legendre;
}

/* Derivatives are compared in units of their arguments. A slope must have 12 digits, unless it is
   lost beside the others and the value. A higher derivative is a sum of terms of both signs. */
static int check_row(const Row *row) {
  static const char *const names[] = {"slope 0", "slope 1", "slope 2", "slope 3"};
  const double direction[] = {1, -0.75, 0.5, 1.25};
  const int whole = count_whole_arguments(row);
  double units[4], v[4], gradient[4] = {0}, size = fabs(row->value);
  for (int i = 0; i < 4; i++) {
    units[i] = i < whole ? 0 : row->at[i] == 0 ? 1 : fabs(row->at[i]);
    v[i] = units[i] * direction[i];
    size += fabs(units[i] * row->slopes[i]);
  }
  given_value = row->value;
  __enzyme_autodiff((void *)value, row->which, row->at, gradient);
  int failures = 0;
  for (int i = whole; i < 4; i++) {
    double axis[4] = {0};
    axis[i] = 1;
    const double allowed = 1e-12 * fabs(row->slopes[i]) + 1e-16 * size / units[i] + 1e-40;
    failures +=
        differs(row, names[i], gradient[i], row->slopes[i], allowed) ||
        differs(row, "a tangent", first(row->which, row->at, axis), row->slopes[i], allowed);
  }
  size += fabs(row->second);
  failures += differs(row, "the second derivative", second(row->which, row->at, v), row->second,
                      1e-11 * size + 1e-40);
  return failures + differs(row, "the third derivative", third(row->which, row->at, v), row->third,
                            1e-10 * (size + fabs(row->third)) + 1e-30);
}

int main(void) {
  int failures = 0;
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
    failures += check_row(&rows[i]);
  return failures != 0;
}

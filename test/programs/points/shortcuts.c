// Shortcuts for exact values that only skip work, or return what the general side would. Each is
// checked at its special value, in both modes, and must cause no note.
#include "nested.h"

#include <complex.h>

#define APART __attribute__((noinline))

static volatile int count = 3;

static double weigh(int n, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(y[i] + i);
  return sum;
}

// x[0] is 0 and x[1] is 1 in all of these, and the others are ordinary.

APART static void add_multiple(int n, double alpha, const double *x, double *y) {
  if (n == 0 || alpha == 0)
    return;
  for (int i = 0; i < n; i++)
    y[i] += alpha * x[i];
}
static double skipped_sum(const double *x) {
  double y[3] = {x[2], x[3], x[4]};
  add_multiple(count, x[0], x + 3, y);
  add_multiple(0, x[0], NULL, NULL);
  return weigh(3, y);
}

APART static void scale(int n, double factor, double *y) {
  for (int i = 0; i < n; i++)
    y[i] *= factor;
}
static double skipped_call(const double *x) {
  double y[3] = {x[2], x[3], x[4]};
  const int n = count;
  if (x[1] != 1)
    scale(n, x[1], y);
  return weigh(3, y);
}

APART static void update(int n, double alpha, const double *x, double beta, double *y) {
  if (alpha == 0 && beta == 1)
    return;
  for (int i = 0; i < n; i++)
    y[i] = alpha * x[i] + beta * y[i];
}
static double two_tests(const double *x) {
  double y[3] = {x[2], x[3], x[4]};
  update(count, x[0], x + 3, x[1], y);
  update(count, x[0], x + 2, x[5], y);
  return weigh(3, y);
}

APART static void rotate(int n, double angle, double *u, double *v) {
  if (fabs(angle) > 0)
    for (int i = 0; i < n; i++) {
      const double first = u[i], second = v[i];
      u[i] = cos(angle) * first - sin(angle) * second;
      v[i] = sin(angle) * first + cos(angle) * second;
    }
}
static double skipped_rotation(const double *x) {
  double y[6] = {x[2], x[3], x[4], x[5], x[2] * x[3], 1};
  rotate(count, x[0], y, y + 3);
  return weigh(6, y);
}

APART static void direction(double angle, double *to) {
  if (angle == 0) {
    to[1] = 0, to[2] = 0, to[3] = 0, to[0] = 1;
    return;
  }
  to[0] = cos(angle), to[1] = sin(angle), to[2] = tanh(2 * angle), to[3] = expm1(angle);
}
static double stored_answer(const double *x) {
  double y[4] = {x[2], x[3], x[4], x[5]};
  direction(x[0], y);
  return weigh(4, y) * x[2];
}

APART static double power(double base, double exponent) {
  if (exponent == 0)
    return 1;
  if (exponent == 1)
    return base;
  if (exponent == 2)
    return base * base;
  return pow(base, exponent);
}
static double whole_powers(const double *x) {
  return power(x[2], x[0]) + power(x[3], x[1]) * power(x[4], 2 * x[1]);
}

static double chosen(const double *x) {
  const double logarithm = x[1] == 1 ? 0 : log(x[1]) * x[2];
  const double scaled = x[1] != 1 ? x[3] / x[1] : x[3];
  const double gap = x[0] == x[1] - 1 ? 1 : exp(x[0] - (x[1] - 1));
  return sin(logarithm + scaled * gap);
}

APART static double sparse_dot(int n, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    if (a[i] != 0)
      sum += a[i] * exp(b[i]);
  return sum;
}
static double skipped_terms(const double *x) { return sin(sparse_dot(count, x, x + 3)); }

APART static double series(double t, int terms) {
  if (t == 0)
    return 1;
  double sum = 1, term = 1;
  for (int k = 1; k < terms; k++)
    sum += term *= t / k;
  return sum;
}
static double skipped_series(const double *x) { return series(x[0], 3 * count) * x[2]; }

APART static void outer_product(int n, double alpha, const double *x, double *a) {
  if (alpha == 0)
    return;
  for (int j = 0; j < n; j++)
    if (x[j] != 0)
      for (int i = 0; i < n; i++)
        a[i + n * j] += alpha * x[j] * x[i + 2];
}
static double one_in_another(const double *x) {
  double a[9] = {x[2], x[3]};
  outer_product(count, x[0], x, a);
  return weigh(9, a);
}

// The test is the same in each iteration, and the rest of the loop is not skipped.
APART static void drift(int n, double rate, const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    y[i] = sin(y[i]);
    if (rate != 0)
      y[i] += rate * cos(x[i]);
  }
}
static double invariant_test(const double *x) {
  double y[3] = {x[2], x[3], x[4]};
  drift(count, x[0], x + 3, y);
  return weigh(3, y);
}

APART static void substitute(int n, const double complex *l, double complex *b) {
  for (int j = 0; j < n; j++)
    if (b[j] != 0) {
      b[j] /= l[j];
      for (int i = j + 1; i < n; i++)
        b[i] -= b[j] * l[i - j];
    }
}
static double complex_zero(const double *x) {
  const double complex l[3] = {x[2] + I * x[3], x[4] - I, 2 + I * x[5]};
  double complex b[3] = {x[0] + I * (x[1] - 1), x[2] + I * x[0], x[3]};
  substitute(count, l, b);
  return weigh(6, (const double *)b);
}

APART static float narrow(float t, float y) { return t == 0 ? y : y * expf(t) + t * y * y; }
static double single(const double *x) { return narrow((float)x[0], (float)x[2]); }

DERIVE_TWICE(skipped_sum)
DERIVE(skipped_call)
DERIVE(two_tests)
DERIVE_TWICE(skipped_rotation)
DERIVE_TWICE(stored_answer)
DERIVE(whole_powers)
DERIVE_TWICE(chosen)
DERIVE(skipped_terms)
DERIVE(skipped_series)
DERIVE_TWICE(one_in_another)
DERIVE(invariant_test)
DERIVE(complex_zero)
DERIVE(single)

// The general side would turn -0 into 0.
static int keeps_values(void) {
  double x[3] = {2, 3, 4}, dx[3] = {0}, y[3] = {-0.0, 1, -0.0}, dy[3] = {0};
  __enzyme_fwddiff((void *)add_multiple, 3, 0.0, 1.0, x, dx, y, dy);
  return named_failures("keeps_values", !signbit(y[0]) || y[1] != 1 || dy[0] != 2 || dy[2] != 4);
}

int main(void) {
  const double x[] = {0, 1, 0.7, 1.3, 0.4, -0.6};
  return CHECK_TWICE(skipped_sum, 6, x) + CHECK(skipped_call, 6, x) + CHECK(two_tests, 6, x) +
         CHECK_TWICE(skipped_rotation, 6, x) + CHECK_TWICE(stored_answer, 6, x) +
         CHECK(whole_powers, 6, x) + CHECK_TWICE(chosen, 6, x) + CHECK(skipped_terms, 6, x) +
         CHECK(skipped_series, 6, x) + CHECK_TWICE(one_in_another, 6, x) +
         CHECK(invariant_test, 6, x) + CHECK(complex_zero, 6, x) + CHECK_SINGLE(single, 6, x) +
         keeps_values();
}

// An infinity that the result does not depend on makes no NaN. A pole that it does depend on gives
// no finite wrong number.
#include "derive.h"
#include <complex.h>

enum { SIZE = 4 };
int count = SIZE;
double bounds[SIZE] = {-INFINITY, -0.5, 1, INFINITY}, doses[SIZE] = {0, 0.5, 1, 4};
double scores[SIZE] = {0.3, -INFINITY, 1.2, -INFINITY}, far = 2000, nothing = 0;

static double logistic_tails(const double *x) {
  return x[2] / (1 + exp(far * x[0])) + x[3] / (1 + x[1] * exp(far + x[0])) +
         x[1] / cosh(far * x[1]) + x[0] * tanh(x[1] * bounds[3]);
}

static double ordered_probit(const double *x) {
  double sum = 0;
  for (int i = 1; i < count; i++)
    sum += i * log(erf((bounds[i] - x[0]) / x[1]) - erf((bounds[i - 1] - x[0]) / x[1]));
  return sum;
}

static double densities(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    const double z = (bounds[i] - x[0]) * x[1];
    sum += x[2] * exp(-0.5 * z * z) + atan((bounds[i] - x[3]) / x[2]);
  }
  return sum;
}

static double masked_softmax(const double *x) {
  double scaled[SIZE], top = -INFINITY, sum = 0;
  for (int i = 0; i < count; i++) {
    scaled[i] = x[0] * scores[i] + x[i];
    top = fmax(top, scaled[i]);
  }
  for (int i = 0; i < count; i++)
    sum += exp(scaled[i] - top);
  return top + log(sum);
}

static double dose_response(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += x[2] / (1 + pow(x[0] / doses[i], x[1])) + exp(x[3] * log(x[0] * doses[i]));
  return sum;
}

__attribute__((noinline)) static void tabulate(const double *x, double *table) {
  for (int i = 0; i < count; i++) {
    const double t = x[i] * doses[i];
    double *row = table + 6 * i;
    row[0] = x[0] / t, row[1] = x[1] * log(t), row[2] = cbrt(t), row[3] = pow(t, -x[2]);
    row[4] = sqrt(t - 0.1), row[5] = creal(clog(__builtin_complex(t, t)));
  }
}

static double unread_entries(const double *x) {
  double table[6 * SIZE], sum = 0;
  tabulate(x, table);
  for (int i = 6; i < 6 * count; i++)
    sum += table[i];
  return sum;
}

/* Each of these is smooth where x[0] is 0, with the slope 1. */
static double in_parallel(const double *x) { return 1 / (1 / x[0] + 1 / x[1]); }
static double by_powers(const double *x) { return pow(pow(x[0], nothing - 1) + x[1], nothing - 1); }
static double inverse_gamma(const double *x) { return 1 / tgamma(x[0]); }
__attribute__((noinline)) static void invert(const double *x, double *inverses) {
  for (int i = 0; i < count; i++)
    inverses[i] = 1 / x[i];
}
static double through_memory(const double *x) {
  double inverses[SIZE], copy[SIZE], sum = 0;
  invert(x, inverses);
  memcpy(copy, inverses, count * sizeof *copy);
  for (int i = 0; i < count; i++)
    sum += copy[i];
  return 1 / sum;
}

/* The same where an infinite slope at a finite value is undone. */
static double cubed_root(const double *x) { return cbrt(x[0]) * cbrt(x[0]) * cbrt(x[0]); }
static double chebyshev(const double *x) { return cos((2 + nothing) * acos(1 - x[0])) / -4; }
__attribute__((noinline)) static void find_angles(const double *x, double *angles) {
  for (int i = 0; i < count; i++)
    angles[i] = acosh(1 + x[i]);
}
static double stored_angles(const double *x) {
  double angles[SIZE];
  find_angles(x, angles);
  return cosh(angles[0]) + angles[1];
}

/* A weight of 0, a choice and a branch each drop such a slope. */
static double dropped_cusps(const double *x) {
  double sum = x[1];
  for (int i = 0; i < count; i++) {
    const double root = cbrt(x[i] * doses[i]);
    sum += doses[i] * pow(x[i] * doses[i], x[0]) + exp(i > 0 ? root : x[2]);
  }
  return log(sum);
}

DERIVE(cubed_root)
DERIVE(chebyshev)
DERIVE(stored_angles)
DERIVE(dropped_cusps)
DERIVE(logistic_tails)
DERIVE(ordered_probit)
DERIVE(densities)
DERIVE(masked_softmax)
DERIVE(dose_response)
DERIVE(unread_entries)
DERIVE(in_parallel)
DERIVE(by_powers)
DERIVE(inverse_gamma)
DERIVE(through_memory)

static int misses_pole(gradient_fn gradient, tangent_fn tangent) {
  const double x[SIZE] = {0, 2, 3, 4}, first[SIZE] = {1};
  double g[SIZE] = {0};
  gradient(x, g);
  const double slope = tangent(x, first);
  return (isfinite(g[0]) && g[0] != 1) || (isfinite(slope) && slope != 1);
}
#define MISSES_POLE(f) named_failures(#f, misses_pole(f##_gradient, f##_tangent))

int main(void) {
  const double x[SIZE] = {0.7, 1.3, 0.9, 1.1};
  const int failures =
      CHECK(logistic_tails, SIZE, x) + CHECK(ordered_probit, SIZE, x) + CHECK(densities, SIZE, x) +
      CHECK(masked_softmax, SIZE, x) + CHECK(dose_response, SIZE, x) +
      CHECK(unread_entries, SIZE, x) + MISSES_POLE(in_parallel) + MISSES_POLE(by_powers) +
      MISSES_POLE(inverse_gamma) + MISSES_POLE(through_memory) + MISSES_POLE(cubed_root) +
      MISSES_POLE(chebyshev) + MISSES_POLE(stored_angles) + CHECK(dropped_cusps, SIZE, x);
  return failures != 0;
}

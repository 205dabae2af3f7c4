// The square of a norm has its Hessian at 0. Any other second derivative through a kink is right or
// NaN, and one that does not depend on the kink is right.
#include "kinks.h"
#include <complex.h>

int count = 2;
double nothing = 0, places[3] = {0.5, 0.5, 2};

static double squares(const double *x) {
  const double n = sqrt(x[0] * x[0] + 2 * x[1] * x[1]), a = fabs(x[0] + x[1]);
  const double complex z = __builtin_complex(x[0], 3 * x[1]);
  return 0.5 * n * n + n * n / x[2] + exp(-n * n) + pow(hypot(x[0], x[1]), 2) + a * x[2] * a +
         cabs(z) * cabs(z) + (n / 2) * (n / 2) + pow(n, 4) + hypot(x[0], x[1]) * hypot(x[0], x[1]);
}

__attribute__((noinline)) static double length(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += x[i] * x[i];
  return sqrt(sum);
}

/* Kinks that are not chosen, have no weight or are not seeded. */
static double dropped(const double *x) {
  const double n = length(x), excess = fmax(fabs(x[0]) - 1, 0), scale = fmax(fabs(x[1]), x[2]);
  double unread[3];
  for (int i = 0; i <= count; i++)
    unread[i] = fabs(x[i]);
  return (n < 1 ? 0.5 * n * n : n - 0.5) + excess * excess + scale * scale + nothing * fabs(x[1]) +
         unread[count] + (n > 1e-8 ? x[0] / n : 0);
}

/* Distances that are 0 whatever the inputs are. */
static double kernel(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    const double d = (places[i] - places[0]) / x[2], own = x[i] - x[count - 2 + i];
    const double r = sqrt(d * d + own * own);
    sum += x[2] * x[2] * (1 + r) * exp(-r);
  }
  return sum;
}

static double cones(const double *x) { return length(x) + x[2] * x[2]; }
static double even(const double *x) { return cos(hypot(x[0], x[1])) + x[2] * x[2]; }
static double root(const double *x) {
  const double complex r = csqrt(__builtin_complex(x[0], x[1]));
  return creal(r * r * r * r);
}
static double softplus(const double *x) { return fmax(x[0], 0) + log1p(exp(-fabs(x[0]))); }

/* The norms pass through memory, and the second does not move at first order. */
static double stored(const double *x) {
  double terms[2], sum = 0;
  for (int i = 0; i < count; i++)
    terms[i] = fabs(i ? 1 - cos(x[i]) : x[i]);
  for (int i = 0; i < count; i++)
    sum += i ? terms[i] : terms[i] * terms[count - 2];
  return sum;
}

NEST(squares)
NEST(dropped)
NEST(kernel)
NEST(cones)
NEST(even)
NEST(root)
NEST(softplus)
NEST(stored)

#define HAS(f, or_nan, ...) check_hessian(&f##_all, x, (const double[]){__VA_ARGS__}, or_nan)

int main(void) {
  const double x[INPUTS] = {0, 0, 2}, v[INPUTS] = {1, 1, 0};
  double g[INPUTS] = {0}, dg[INPUTS] = {0};
  __enzyme_fwddiff((void *)cones_g, x, v, g, dg);
  int failures = check_within("the slope at a kink", fabs(g[0]) + fabs(g[1]), 0);
  failures += HAS(squares, 0, 10.5, 4, 0, 4, 27, 0, 0, 0, 0);
  failures += HAS(dropped, 0, 1, 0, 0, 0, 1, 0, 0, 0, 2);
  failures += HAS(kernel, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4);
  failures += HAS(cones, 0, NONE, ANY, 0, ANY, NONE, 0, 0, 0, 2);
  failures += HAS(even, 1, -1, 0, 0, 0, -1, 0, 0, 0, 2);
  failures += HAS(even, 0, ANY, ANY, 0, ANY, ANY, 0, 0, 0, 2);
  failures += HAS(root, 1, 2, 0, 0, 0, -2, 0, 0, 0, 0);
  failures += HAS(softplus, 1, 0.25, 0, 0, 0, 0, 0, 0, 0, 0);
  failures += HAS(stored, 1, 2, 0, 0, 0, 1, 0, 0, 0, 0);
  return failures != 0;
}

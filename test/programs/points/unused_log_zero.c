// A hidden Markov chain in logarithms: impossible transitions have the logarithm of 0, and add exp(-inf) to a sum.
#include "check.h"

static double likelihood(const double *x) {
  const double stay = exp(-exp(x[0])), seen = 1 / (1 + exp(-x[1]));
  const double rates[4] = {stay, 1 - stay, 0, 1};
  double logs[4], alive = 0, dead = -30;
  double p[4];
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      p[2 * i + j] = rates[2 * i] * rates[j] + rates[2 * i + 1] * rates[2 + j];
  for (int i = 0; i < 4; i++)
    logs[i] = log(p[i]);
  for (int t = 0; t < 5; t++) {
    const double next = log(exp(alive + logs[0]) + exp(dead + logs[2])) + log(1 - seen);
    dead = log(exp(alive + logs[1]) + exp(dead + logs[3]));
    alive = next;
  }
  return log(exp(alive) + exp(dead));
}
static void gradient(const double *x, double *g) { __enzyme_autodiff((void *)likelihood, x, g); }
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)likelihood, x, v);
}

int main(void) {
  const double x[2] = {-1.5, -0.4};
  return check(2, x, likelihood, gradient, tangent) != 0;
}

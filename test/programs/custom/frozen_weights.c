// One step of reweighted least squares: the weights (__enzyme_inactivefn) and the scale, kept in a
// global (__enzyme_inactive_global), depend on the input but must be treated as constants.
#include "check.h"

enum { N = 6 };
double scale;
static int weighings;

static inline double weight(double residual) {
  weighings++;
  return 1 / (1 + residual * residual);
}

/* Not inlined, so that the scale really travels through the global. */
__attribute__((noinline)) void measure(const double *r) {
  scale = 1;
  for (int i = 0; i < N; i++)
    scale += r[i] * r[i];
}

void *__enzyme_inactivefn_weight = (void *)weight;
void *__enzyme_inactive_global_scale = &scale;

static double misfit(const double *r) {
  double sum = 0;
  measure(r);
  for (int i = 0; i < N; i++)
    sum += weight(r[i]) * r[i] * r[i];
  return sum / scale;
}

int main(void) {
  int failures = 0;
  for (int round = 0; round < 2; round++) {
    double r[N], v[N], want[N], got[N] = {0}, total = 1, value = 0, along = 0;
    check_fill(N, r), check_fill(N, v);
    for (int i = 0; i < N; i++)
      total += r[i] * r[i];
    for (int i = 0; i < N; i++) {
      want[i] = 2 * r[i] / (1 + r[i] * r[i]) / total;
      value += want[i] * r[i] / 2, along += want[i] * v[i];
    }
    failures += check_within("value", fabs(misfit(r) - value), 1e-14);

    /* What carries no derivative still runs, once, and is still stored. */
    scale = 0, weighings = 0;
    __enzyme_autodiff((void *)misfit, enzyme_dup, r, got);
    failures += check_within("reverse mode", check_distance(N, got, want), 1e-13);
    failures += check_within("its effects", fabs(scale - total) + abs(weighings - N), 1e-13);

    scale = 0, weighings = 0;
    const double slope = __enzyme_fwddiff((void *)misfit, enzyme_dup, r, v);
    failures += check_within("forward mode", fabs(slope - along), 1e-13);
    failures += check_within("its effects", fabs(scale - total) + abs(weighings - N), 1e-13);
  }
  return failures != 0;
}

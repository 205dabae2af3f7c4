// Second derivatives of smooth functions at a tie.
#include "kinks.h"
#include <algorithm>
#include <cmath>

static double by_libm(const double *x) {
  const double greater = fmax(x[0], x[1]);
  return greater + log1p(exp(fmin(x[0], x[1]) - greater));
}
NEST(by_libm)

static double by_references(const double *x) {
  const double greater = std::max(x[0], x[1]);
  return greater + log1p(exp(std::min(x[0], x[1]) - greater));
}
NEST(by_references)

static double by_maximum_alone(const double *x) {
  const double greater = std::max(x[0], x[1]);
  return greater + log1p(exp(x[0] + x[1] - 2 * greater));
}
NEST(by_maximum_alone)

static double by_shift(const double *x) {
  const double shift = fmax(x[0], x[1]);
  return shift + log(exp(x[0] - shift) + exp(x[1] - shift));
}
NEST(by_shift)

static double clamped_square(const double *x) {
  return std::max((x[0] - x[1]) * (x[0] - x[1]), 0.0) / 8;
}
NEST(clamped_square)

int main() {
  const double x[INPUTS] = {2, 2, 0}, want[] = {0.25, -0.25, 0, -0.25, 0.25, 0, 0, 0, 0};
  int failures = 0;
  for (const Nestings *f : {&by_libm_all, &by_references_all, &by_maximum_alone_all, &by_shift_all,
                            &clamped_square_all})
    failures += check_hessian(f, x, want, 0);
  return failures != 0;
}

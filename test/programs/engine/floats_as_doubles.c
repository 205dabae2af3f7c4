// Vector code moves a pair of floats as one double. Their adjoints are still added as floats.
#include "derive.h"

typedef float Floats __attribute__((vector_size(16)));
typedef double Doubles __attribute__((vector_size(16)));
typedef double __attribute__((may_alias)) Pair;

__attribute__((noinline)) static Floats twice(const float *pair) {
  const double both = *(const Pair *)pair;
  return (Floats)(Doubles){both, both};
}

static double broadcast(const double *x) {
  _Alignas(8) const float pair[2] = {(float)x[0], (float)x[1]};
  const Floats four = twice(pair);
  return (four[0] * four[1] + 3 * four[2] * four[3] * four[3]) * pair[0] * x[2];
}

__attribute__((noinline)) static void copy_pair(float *to, const float *from) {
  *(volatile Pair *)to = *(const volatile Pair *)from;
}

static double copied(const double *x) {
  _Alignas(8) float pair[2] = {(float)x[0], (float)x[1]}, copy[2];
  copy_pair(copy, pair);
  return copy[0] * copy[1] * pair[0] * pair[1] * x[2];
}

DERIVE(broadcast)
DERIVE(copied)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK_SINGLE(broadcast, 3, x) + CHECK_SINGLE(copied, 3, x) != 0;
}

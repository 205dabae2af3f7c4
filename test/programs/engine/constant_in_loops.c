// A loop has one copy for when all its arrays have shadows, and one for any other mix.
#include "check.h"

enum { N = 37, ALL = 3 * N };

static double blend(int n, const double *a, const double *b, double *y) {
  for (int round = 0; round < n / 16; round++)
    for (int i = 0; i < n; i++)
      y[i] = a[i] * b[i] + y[i] * a[i];
  return 0;
}

static volatile int size = N;

int main(void) {
  int failures = 0;
  for (int mix = 0; mix < 4; mix++) {
    double x[ALL], y[N], g[ALL] = {0}, t[ALL], gradient[ALL] = {0}, tangent[N];
    double *a = x, *b = x + N;
    check_fill(ALL, x), check_fill(ALL, t);
    for (int i = 0; i < N; i++) {
      // Two rounds give y = a b + a a b + a a y.
      const double by_a = b[i] + 2 * a[i] * (b[i] + x[2 * N + i]), by_b = a[i] + a[i] * a[i];
      gradient[i] = mix & 1 ? by_a : 0;
      gradient[N + i] = mix & 2 ? by_b : 0;
      gradient[2 * N + i] = a[i] * a[i];
      tangent[i] =
          gradient[i] * t[i] + gradient[N + i] * t[N + i] + gradient[2 * N + i] * t[2 * N + i];
      g[2 * N + i] = 1;
    }
    memcpy(y, x + 2 * N, sizeof y);
    __enzyme_autodiff((void *)blend, size, a, mix & 1 ? g : a, b, mix & 2 ? g + N : b, y,
                      g + 2 * N);
    memcpy(y, x + 2 * N, sizeof y);
    __enzyme_fwddiff((void *)blend, size, a, mix & 1 ? t : a, b, mix & 2 ? t + N : b, y, t + 2 * N);
    failures += check_within("reverse mode", check_distance(ALL, g, gradient), 1e-14);
    failures += check_within("forward mode", check_distance(N, t + 2 * N, tangent), 1e-14);
  }
  return failures;
}

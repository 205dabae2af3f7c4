// Positive doubles are sorted as 64-bit integers, and copied back.
#include "check.h"
#include <algorithm>
#include <cstdint>
#include <vector>

enum { SIZE = 4 };

int count = SIZE;

static double f(const double *x) {
  std::vector<int64_t> keys(count);
  std::vector<double> sorted(count);
  memcpy(keys.data(), x, 8 * count);
  std::sort(keys.begin(), keys.end());
  memcpy(sorted.data(), keys.data(), 8 * count);
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += i * sorted[i] * x[i];
  return sum;
}

static void gradient(const double *x, double *dx) {
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)f, enzyme_dup, x, v);
}

int main() {
  const double x[SIZE] = {0.9, 0.6, 0.4, 1.1};
  return check(SIZE, x, f, gradient, tangent);
}

// A std::string serves as a buffer for the bytes of doubles.
// may refuse: has left as text or as bytes
#include "check.h"
#include <string>

enum { SIZE = 4 };

static double f(const double *x) {
  std::string buffer;
  double y[SIZE];
  for (int i = 0; i < SIZE; i++) {
    const double value = sin(x[i]);
    buffer.append((const char *)&value, sizeof value);
  }
  memcpy(y, buffer.data(), sizeof y);
  return y[0] * y[1] + y[2] * x[3];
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

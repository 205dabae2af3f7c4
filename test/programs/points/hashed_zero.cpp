// The hash of a float asks whether it is 0. That causes no note.
#include "derive.h"
#include <unordered_map>

static double value(const double *x) {
  const std::unordered_map<double, double> sines = {{x[0], sin(x[0])}, {x[1], sin(x[1])}};
  double sum = 0;
  for (const auto &[key, sine] : sines)
    sum += (key + 2) * sine;
  return sum;
}
DERIVE(value)

int main() {
  const double x[2] = {0, 1};
  return CHECK(value, 2, x) != 0;
}

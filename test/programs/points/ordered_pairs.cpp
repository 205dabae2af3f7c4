// flags: -std=c++20
// Pairs are ordered by `<=>`, which asks whether their first members are equal. That causes no note.
#include "check.h"
#include <algorithm>
#include <utility>

static double value(const double *x) {
  const std::pair<double, double> larger = std::max(std::pair(x[0], x[1]), std::pair(x[0], x[2]));
  return larger.first * larger.second;
}

int main() {
  const double x[3] = {1, 2, 3};
  double g[3] = {};
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
  return g[0] != 3 || g[1] != 0 || g[2] != 1;
}

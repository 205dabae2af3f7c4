// An indirect call is not taken to reach the functions that its pointer never holds.
// flags: -std=c++17 -Werror
#include "derive.h"

#include <any>
#include <vector>

__attribute__((noinline)) float elsewhere(float x) {
  const std::any single = x, many = std::vector<float>{x, x};
  return std::any_cast<float>(single) * std::any_cast<const std::vector<float> &>(many)[1];
}

template <class T> __attribute__((noinline)) T passed(T value) { return value; }

static double f(const double *x) {
  std::any held = x[0] * x[1];
  const std::any first = held;
  held = std::vector<double>(x, x + 4);
  const std::any second = held;
  return std::any_cast<double>(first) * std::any_cast<const std::vector<double> &>(second)[2];
}

DERIVE(f)

// The managers must not merge what holds a float with what holds doubles.
static double mixed(const double *x) {
  std::any held = x[3];
  const std::any first = passed(held);
  held = std::vector<double>(x, x + 3);
  return double(std::any_cast<float>(std::any(float(x[1])))) * std::any_cast<double>(first) *
         std::any_cast<const std::vector<double> &>(held)[2];
}

DERIVE(mixed)

int main() {
  const double x[4] = {0.9, 0.6, 0.4, 1.1};
  return elsewhere(2) != 4 || CHECK(f, 4, x) || CHECK_SINGLE(mixed, 4, x);
}

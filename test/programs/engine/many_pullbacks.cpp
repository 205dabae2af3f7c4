// Thousands of pullbacks of a function with scratch behind a global can be alive in a process that
// may map a gigabyte, and other requests can run between their halves.
#include "check.h"

#include <ligase/ligase.hpp>
#include <sys/resource.h>
#include <vector>

static std::vector<double> scratch(3);

static double layer(double x) {
  for (size_t i = 0; i < scratch.size(); i++)
    scratch[i] = x * double(i + 1);
  return scratch[0] * scratch[2];
}

int main() {
  const rlimit limit = {1UL << 30, 1UL << 30};
  if (setrlimit(RLIMIT_AS, &limit) != 0)
    return 1;
  std::vector<ligase::pullback<double, double>> live;
  for (int i = 0; i < 5000; i++)
    live.push_back(ligase::pullback(layer, double(i)));
  int failures = 0;
  for (int turn = 0; turn < 5000; turn++) {
    const int i = turn * 7 % 5000;
    failures += live[i](2.0) != 12.0 * i || ligase::gradient(layer, 1.5) != 9;
  }
  return failures != 0;
}

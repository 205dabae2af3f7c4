// What the cases of the kind `shortcuts` start with.
#ifndef SHORTCUTS_H
#define SHORTCUTS_H

#include <array>
#include <cmath>
#include <complex>
#include <vector>

using namespace std;

#define NOINLINE __attribute__((noinline))

// The length of every vector, and a number that the compiler cannot know.
constexpr int N = 4;
inline int zero = 0;

// Every entry gets a weight of its own.
inline double weigh(const vector<double> &values) {
  double sum = 0, weight = -0.9;
  for (const double each : values)
    sum += each * (weight += 0.4);
  return sum;
}

#endif

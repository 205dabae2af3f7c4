// What the cases of `std` start with.
#ifndef FUZZ_STD_H
#define FUZZ_STD_H

#include <algorithm>
#include <any>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <complex>
#include <deque>
#include <forward_list>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <set>
#include <span>
#include <sstream>
#include <stack>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <valarray>
#include <variant>
#include <vector>

using namespace std;

#define NOINLINE __attribute__((noinline))

// The length of every vector, and a number that the compiler cannot know.
constexpr int N = 6;
inline int zero = 0;

// Every entry gets a weight of its own.
inline double weigh(const vector<double> &values) {
  double sum = 0, weight = -0.9;
  for (const double each : values)
    sum += each * (weight += 0.4);
  return sum;
}

template <class... Callables> struct overloaded : Callables... {
  using Callables::operator()...;
};

// Hides a value from the optimiser, and passes it as the ABI does.
template <class T> NOINLINE T passed(T value) { return value; }

#endif

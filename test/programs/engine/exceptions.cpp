// An exception that is caught within a request is a branch, and one that leaves it
// does no harm to the next. Statics are initialised, and output is written, once.
#include "derive.h"
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <vector>

constexpr int size = 5;

struct Scaler {
  double &target, factor;
  ~Scaler() { target *= factor; }
};

/* Its work up to the throw, and its destructors, both count. */
__attribute__((noinline)) static void relax(std::vector<double> &v, int steps) {
  const Scaler on_exit{v[0], v[1]};
  for (int i = 0; i < steps; i++)
    v.at(i) = std::sin(v.at(i)) + v[0] * v[2];
}

__attribute__((noinline)) static double in_between(std::vector<double> &v, int steps) {
  v[3] *= v[4];
  relax(v, steps);
  return v[3] * v[3];
}

static double caught(const double *x) {
  std::vector<double> v(x, x + size);
  double sum = 0;
  for (int steps = 3; steps < 8; steps++)
    try {
      sum += in_between(v, steps);
    } catch (const std::out_of_range &) {
      sum *= v[0] + v[4];
    }
  return sum;
}

struct Overshoot {
  double by;
};

__attribute__((noinline)) static double bounded(double value) {
  if (value > 0.1)
    throw Overshoot{value * value};
  if (value < -0.5)
    throw std::domain_error("too low: " + std::to_string(value));
  return value;
}

static double carries_a_value(const double *x) {
  double sum = 0;
  for (int i = 0; i < size; i++)
    try {
      sum += bounded(x[i]);
    } catch (const Overshoot &excess) {
      sum += 3 * excess.by;
    } catch (...) {
      sum *= x[i];
    }
  return sum;
}

static int initialisations;
static std::ostringstream journal;

static double with_effects(const double *x) {
  static const std::vector<double> table = (initialisations++, std::vector<double>{2, 3});
  journal << x[0] * table[1] << ';';
  return x[0] * x[1] * table[0];
}

static double escapes(const double *x) { return bounded(x[0]) * x[1]; }

DERIVE(caught)
DERIVE(carries_a_value)
DERIVE(with_effects)
DERIVE(escapes)

int main() {
  const double x[size] = {0.5, -0.7, -0.2, 0.8, 0.3};
  double g[size] = {0};
  with_effects_gradient(x, g);
  int failures = check_within("effects", initialisations != 1 || journal.str() != "1.5;", 0);
  try {
    escapes_gradient(x, g);
    failures++;
  } catch (const Overshoot &) {
  }
  failures += CHECK(escapes, 2, x + 2) + CHECK(with_effects, size, x);
  return failures + CHECK(caught, size, x) + CHECK(carries_a_value, size, x) != 0;
}

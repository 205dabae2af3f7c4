// Text that never comes back stops no one, although the analysis cannot tell its memory from others.
// flags: -w
#include "derive.h"

#include <any>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

struct Curve {
  virtual ~Curve() = default;
  virtual double at(double) const = 0;
};

struct Named {
  std::string name = "table";
  virtual ~Named() = default;
};

struct Table : Named, Curve {
  std::vector<double> entries;
  explicit Table(std::vector<double> given) : entries(std::move(given)) {}
  double at(double v) const override { return entries[0] + entries[1] * v; }
};

// Each indirect call has a last resort, which could parse the log if it ever ran.
static double beside_indirect_calls(const double *x) {
  std::ostringstream log;
  log << "value " << x[0] << '\n';
  const std::shared_ptr<Curve> curve = std::make_shared<Table>(std::vector<double>(x, x + 2));
  std::any held = x[2];
  const std::any moved = std::move(held);
  return curve->at(std::any_cast<double>(moved));
}

struct Stalled : std::runtime_error {
  double last;
  std::vector<double> best;
  Stalled(double at, std::vector<double> found)
      : runtime_error("stalled"), last(at), best(std::move(found)) {}
};

__attribute__((noinline)) static double solve(double a, const double *x) {
  if (x[0] > 0)
    throw Stalled(a * x[1], std::vector<double>(x, x + 3));
  return a;
}

// The constructor of one exception does not print the floats of another.
static double beside_exceptions(const double *x) {
  double result = x[0];
  for (int attempt = 0; attempt < 2; ++attempt)
    try {
      result = solve(result, x);
    } catch (Stalled stop) {
      result = stop.last * stop.best[2];
    }
  return result;
}

// `to_string` prints a `va_list`, and the keys are made by the same functions as the log.
static double beside_keys(const double *x) {
  const std::string log = "value " + std::to_string(x[0]);
  const auto key = [](int i) {
    return std::get<std::string>(std::tuple(i, "key " + std::to_string(i), std::pair(i % 2, i)));
  };
  std::map<std::string, double> table;
  for (int i = 0; i < 6; ++i)
    table[key(i % 3)] += x[i % 3] * x[i / 2];
  table.erase(key(2));
  table.emplace(key(9), x[1]);
  std::vector<double> values;
  values.reserve(table.size());
  for (const auto &[name, value] : table)
    values.push_back(value);
  return values[0] * values[1] * values[2];
}

DERIVE(beside_keys)
DERIVE(beside_indirect_calls)
DERIVE(beside_exceptions)

int main() {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(beside_indirect_calls, 3, x) + CHECK(beside_exceptions, 3, x) +
             CHECK(beside_keys, 3, x) !=
         0;
}

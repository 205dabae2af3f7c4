// Short strings share their blocks with floats, and neither is taken for the other.
#include "derive.h"

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

static std::string name_of(int i) {
  return i == 2   ? "a name that is too long to be held in place"
         : i == 3 ? "x"
                  : "key " + std::to_string(i);
}

template <class Table> static double by_name(const double *x) {
  Table table;
  for (int i = 0; i < 8; i++)
    table[name_of(i * 3 % 4)] += x[i % 4] * x[i / 2];
  const Table copy = table;
  double sum = 0;
  for (const auto &[name, value] : copy)
    sum += sin(value) * double(name.size()) * table.at(name);
  return sum;
}

struct Parameter {
  std::string name;
  double value;
};

static double records(const double *x) {
  std::vector<Parameter> all;
  for (int i = 0; i < 4; i++)
    all.insert(all.begin(), {name_of(i), x[i] * x[0]});
  all[1].name.insert(0, "the ");
  all[2].name += '!';
  double sum = 0;
  for (const Parameter &each : all)
    sum += cos(each.value) * double(each.name.size());
  return sum;
}

static double ordered(const double *x) { return by_name<std::map<std::string, double>>(x); }
static double hashed(const double *x) {
  return by_name<std::unordered_map<std::string, double>>(x);
}

DERIVE(ordered)
DERIVE(hashed)
DERIVE(records)

int main() {
  const double x[4] = {0.9, 0.6, 0.4, 1.1};
  return CHECK(ordered, 4, x) + CHECK(hashed, 4, x) + CHECK(records, 4, x) != 0;
}

// The standard containers and strings, with insertions and erasures on the way.
// Removing by value is a test for equality.
// notes: ?::remove|list.tcc
#include "derive.h"
#include <algorithm>
#include <deque>
#include <forward_list>
#include <iostream>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <valarray>
#include <variant>
#include <vector>

constexpr int size = 24;

template <class Range> static double weighed(const Range &range) {
  double sum = 0, place = 0;
  for (const double value : range)
    sum += std::sin(value + ++place);
  return sum;
}

static double trees(const double *x) {
  std::map<int, double> by_key;
  std::multiset<double> ordered(x, x + size);
  for (int i = 0; i < 200; i++) {
    by_key[i * 37 % 61] += x[i % size] * x[i % 7];
    if (i % 3 == 0)
      by_key.erase(i * 11 % 61);
  }
  for (int i = 0; i < size; i += 3)
    ordered.erase(x[i]);
  double sum = weighed(ordered) + *std::prev(ordered.end());
  const std::map<int, double> copy = by_key;
  for (auto entry = copy.rbegin(); entry != copy.rend(); ++entry)
    sum = 0.9 * sum + entry->first * entry->second;
  while (!by_key.empty())
    sum += by_key.begin()->second, by_key.erase(by_key.begin());
  return sum;
}

static double sequences(const double *x) {
  std::list<double> one(x, x + 9), two(x + 9, x + 14);
  one.sort(), two.reverse(), one.swap(two);
  one.splice(std::next(one.begin()), two, two.begin(), std::next(two.begin(), 4));
  one.remove(x[10]);
  std::deque<double> queue;
  for (int i = 0; i < 150; i++)
    i % 3 ? queue.push_back(x[i % size] / 9) : queue.push_front(x[i % 5] * x[0]);
  queue.erase(queue.begin() + 40, queue.begin() + 70);
  std::forward_list<double> chain(x + 3, x + 8);
  chain.reverse();
  std::priority_queue<double> heap(x, x + size);
  heap.pop();
  const std::valarray<double> v(x, size);
  return weighed(one) * weighed(two) + weighed(queue) + weighed(chain) + heap.top() +
         (v * v.cshift(2)).sum();
}

struct Entry {
  std::string name;
  double value;
  std::optional<double> limit;
};

static double named(const double *x) {
  std::unordered_map<std::string, double> table;
  std::vector<Entry> entries;
  for (int i = 0; i < size; i++) {
    std::ostringstream name;
    name << (i % 2 ? "a name too long for the string itself, number " : "n") << i % 17;
    table[name.str()] += x[i] * x[(i + 1) % size];
    entries.push_back({name.str(), x[i], i % 3 ? std::optional(x[i] * x[2]) : std::nullopt});
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry &a, const Entry &b) { return a.name < b.name; });
  double sum = 0;
  for (const Entry &entry : entries)
    sum = 0.9 * sum + table.at(entry.name) * entry.value + entry.limit.value_or(1);
  return sum;
}

static double alternatives(const double *x) {
  using Term = std::variant<int, double, std::vector<double>>;
  std::vector<Term> terms;
  for (int i = 0; i < 9; i++)
    terms.push_back(i % 3 == 0 ? Term(i) : i % 3 == 1 ? Term(x[i]) : Term(std::vector(x, x + i)));
  std::rotate(terms.begin(), terms.begin() + 4, terms.end());
  double sum = 1;
  for (const Term &term : terms)
    if (const auto *many = std::get_if<std::vector<double>>(&term))
      sum += weighed(*many);
    else
      sum = std::cos(sum) * (term.index() ? std::get<double>(term) : std::get<int>(term));
  return sum;
}

DERIVE(trees)
DERIVE(sequences)
DERIVE(named)
DERIVE(alternatives)

int main() {
  double x[size];
  for (int i = 0; i < size; i++)
    x[i] = (i * 7 % size) * 0.08 - 0.9;
  return CHECK(trees, size, x) + CHECK(sequences, size, x) + CHECK(named, size, x) +
             CHECK(alternatives, size, x) !=
         0;
}

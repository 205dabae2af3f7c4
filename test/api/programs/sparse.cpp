// Sparse Jacobians of a function that a table describes, against the table: for many shapes of
// pattern, with sets of bits and, through a custom rule, without them.
// flags: -std=c++17 -Wall -Wextra -Werror
// levels: O2
#include <ligase/ligase.hpp>

#include "../expect.hpp"
#include <map>
#include <random>

using Reals = std::vector<double>;
using ligase::constant;

struct Term {
  size_t row, column;
  double weight;
};

/// Result i is the sum of weight x[j]² over the terms of row i.
struct Table {
  size_t rows, columns;
  std::vector<Term> terms;
};

static int calls;

struct Square {
  static double value(double x) { return x * x; }
  static double jvp(double x, double, double dx) { return dx == 0 ? 0 : 2 * x * dx; }
};

/// A rule that iterates until it has converged stops at once on a NaN, as this one does.
struct ForgetfulSquare {
  static double value(double x) { return x * x; }
  static double jvp(double x, double, double dx) { return std::fabs(dx) > 0 ? 2 * x * dx : 0; }
};

template <class Rule> static Reals sums(const Reals &x, const Table &table) {
  ++calls;
  Reals y(table.rows);
  for (const auto &[row, column, weight] : table.terms)
    if constexpr (std::is_void_v<Rule>)
      y[row] += weight * x[column] * x[column];
    else
      y[row] += weight * ligase::custom<Rule>()(x[column]);
  return y;
}

template <class Rule>
[[gnu::noinline]] static ligase::sparse_matrix<double>
jacobian_of(ligase::sparsity &pattern, const Table &table, const Reals &x) {
  constexpr auto mode =
      std::is_same_v<Rule, ForgetfulSquare> ? ligase::mode::forward : ligase::mode::automatic;
  calls = 0;
  return ligase::sparse_jacobian<mode>(pattern, sums<Rule>, x, constant(table));
}

/// Whether it has the table's entries, each to its own precision, and `spare` zeros besides.
static bool matches(const ligase::sparse_matrix<double> &got, const Table &table, const Reals &x,
                    size_t spare = 0) {
  std::map<std::pair<size_t, size_t>, double> want;
  for (const auto &[row, column, weight] : table.terms)
    want[{column, row}] += 2 * weight * x[column];
  if (got.rows() != table.rows || got.cols() != table.columns ||
      got.nonzeros() != want.size() + spare)
    return false;
  size_t found = 0;
  for (size_t j = 0; j < got.cols(); ++j)
    for (int at = got.column_starts()[j]; at < got.column_starts()[j + 1]; ++at) {
      const size_t i = got.row_indices()[at];
      const auto entry = want.find({j, i});
      const double value = entry == want.end() ? 0 : entry->second;
      found += entry != want.end();
      if (!(std::fabs(got.values()[at] - value) <= 1e-14 * std::fabs(value)) ||
          got(i, j) != got.values()[at])
        return false;
    }
  return found == want.size();
}

static std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed)

static double draw() { return 1 + double(generator() % 1000) / 1000; }

static Reals draw(size_t count) {
  Reals x(count);
  std::generate(x.begin(), x.end(), [] { return draw(); });
  return x;
}

static Table band(size_t rows, size_t columns, size_t width) {
  Table table = {rows, columns, {}};
  for (size_t i = 0; i < rows; ++i)
    for (size_t k = 0; k < width; ++k)
      table.terms.push_back({i, (i * columns / rows + k) % columns, draw()});
  return table;
}

static Table scattered(size_t rows, size_t columns, size_t count) {
  Table table = {rows, columns, {}};
  while (table.terms.size() < count)
    table.terms.push_back({generator() % rows, generator() % columns, draw()});
  return table;
}

static Table grid(size_t side) {
  Table table = {side * side, side * side, {}};
  for (size_t at = 0; at < side * side; ++at)
    for (const size_t other : {at - side, at - 1, at, at + 1, at + side})
      if (other < side * side && (other / side == at / side || other % side == at % side))
        table.terms.push_back({at, other, draw()});
  return table;
}

static Table with_lines(Table table, size_t dense_rows, size_t dense_columns) {
  for (size_t k = 0; k < dense_rows; ++k)
    for (size_t j = 0; j < table.columns; ++j)
      table.terms.push_back({7 * k, j, draw()});
  for (size_t k = 0; k < dense_columns; ++k)
    for (size_t i = 0; i < table.rows; ++i)
      table.terms.push_back({i, 5 * k, draw()});
  return table;
}

template <class Rule> static void check_shapes() {
  const struct {
    const char *name;
    Table table;
    size_t most_colours;
    int most_calls;
  } cases[] = {{"diagonal", band(3000, 3000, 1), 1, 6},
               {"band", band(3000, 3000, 3), 3, 6},
               {"tall", band(3000, 700, 2), 2, 6},
               {"wide", band(500, 2000, 6), 8, 8},
               {"grid", grid(50), 5, 7},
               {"dense rows", with_lines(band(3000, 3000, 2), 3, 0), 5, 9},
               {"dense columns", with_lines(band(3000, 3000, 1), 0, 2), 3, 6},
               {"arrowhead", with_lines(band(3000, 3000, 1), 1, 1), 3, 9},
               {"sums of blocks", band(60, 6000, 100), 1, 24},
               {"one row", band(1, 2000, 2000), 1, 6},
               {"scattered", scattered(6000, 5000, 18000), 14, 20},
               {"dense", band(70, 70, 70), 70, 22},
               {"no entries", {4, 300, {}}, 1, 4},
               {"no rows", {0, 3, {}}, 0, 2},
               {"no columns", {3, 0, {}}, 0, 2}};
  for (const auto &[name, table, most_colours, most_calls] : cases) {
    ligase::sparsity pattern;
    // The slopes are all 0 at the first point, and the pattern must not depend on that.
    const Reals zeros(table.columns), x = draw(table.columns);
    const bool is_right = matches(jacobian_of<Rule>(pattern, table, zeros), table, zeros);
    const int first_calls = calls;
    if (!is_right || !matches(jacobian_of<Rule>(pattern, table, x), table, x) ||
        pattern.searches() != 1 || pattern.colours() > most_colours || first_calls > most_calls) {
      std::printf("%s: right %d, %zu searches, %zu colours, %d calls\n", name, is_right,
                  pattern.searches(), pattern.colours(), first_calls);
      ++failures;
    }
  }
}

/// One entry comes or moves, in turn to each column, and is far below the rounding of its row.
template <class Rule> static void check_staleness(const Table &before, size_t row) {
  const Reals x = draw(before.columns);
  for (size_t column = 0; column < before.columns; ++column)
    for (const bool moves : {false, true}) {
      const auto is_there = [&](const Term &t) { return t.row == row && t.column == column; };
      if (std::any_of(before.terms.begin(), before.terms.end(), is_there))
        continue;
      Table after = before;
      if (moves)
        after.terms.erase(std::find_if(after.terms.begin(), after.terms.end(),
                                       [&](const Term &t) { return t.row == row; }));
      after.terms.push_back({row, column, 1e-200});
      ligase::sparsity pattern;
      const auto first = jacobian_of<Rule>(pattern, before, x);
      EXPECT(matches(jacobian_of<Rule>(pattern, after, x), after, x, moves));
      EXPECT(matches(jacobian_of<Rule>(pattern, before, x), before, x, 1));
      EXPECT(matches(first, before, x) && pattern.searches() == 2);
    }
}

int main() {
  check_shapes<void>();
  check_shapes<Square>();
  const Table sums_of_blocks = band(4, 80, 20), many_colours = band(150, 150, 60);
  for (const Table &table : {band(40, 40, 1), grid(9), sums_of_blocks}) {
    check_staleness<void>(table, 2);
    check_staleness<Square>(table, 2);
  }

  // With many colours the check takes several sweeps, and the last of them finds this entry.
  ligase::sparsity pattern;
  Reals x = draw(150);
  EXPECT(matches(jacobian_of<void>(pattern, many_colours, x), many_colours, x));
  Table one_more = many_colours;
  one_more.terms.push_back({0, 119, 1e-200});
  EXPECT(matches(jacobian_of<void>(pattern, one_more, x), one_more, x));

  // A pattern that keeps changing does not keep growing. One of other sizes begins again.
  for (int round = 0; round < 8; ++round)
    EXPECT(jacobian_of<void>(pattern, scattered(150, 150, 300), x).nonzeros() <= 600);
  for (const Table &table : {band(20, 150, 2), band(20, 30, 2), grid(30)}) {
    x = draw(table.columns);
    EXPECT(matches(jacobian_of<void>(pattern, table, x), table, x));
  }
  const Table last = grid(30);
  EXPECT(matches(jacobian_of<ForgetfulSquare>(pattern, last, x), last, x));

  // A kept pattern takes one sweep for its check and one for its values.
  for (int round = 0; round < 2; ++round)
    EXPECT(matches(jacobian_of<void>(pattern, last, x), last, x));
  EXPECT(calls == 2);

  // Another function of the same type may allow no sets.
  ligase::sparsity shared;
  const Table other = band(900, 900, 2);
  EXPECT(matches(jacobian_of<void>(shared, last, x), last, x));
  EXPECT(matches(jacobian_of<Square>(shared, other, x), other, x));

  // A NaN spoils its own rows, and hides no change in them.
  Table changed = last;
  changed.terms.push_back({100, 700, 1});
  x[100] = NAN;
  const auto spoilt = jacobian_of<void>(pattern, changed, x);
  EXPECT(spoilt.nonzeros() == changed.terms.size() && std::isnan(spoilt(100, 100)));
  EXPECT(std::isfinite(spoilt(500, 500)) && spoilt(500, 700) == 0);

  REFUSES("there is no entry (900, 0) in 900 rows", spoilt(900, 0));
  EXPECT(ligase::sparse_matrix<float>().column_starts() == std::vector{0});
  return failures;
}

// A pattern with its colours, which is kept from one point to the next for as long as it holds.
#ifndef LIGASE_SPARSE_PLAN_HPP
#define LIGASE_SPARSE_PLAN_HPP

#include "compression.hpp"
#include "search.hpp"

#include <memory>

namespace ligase::detail::sparse {

class plan {
public:
  /// Makes sure that the pattern has every entry at the sweeper's point. It must be given the same
  /// sweeper each time. Returns whether it has searched since it last returned.
  template <class Sweeper> bool update(Sweeper &sweeper) {
    if (by_column && holds(sweeper))
      return std::exchange(has_searched, false);
    adopt(sweeper, with_earlier(sparse::find_pattern(sweeper, dye::not_a_number)));
    // A rule may have lost a NaN. A function that allows sets calls no such rule.
    if (sweeper.set_bits(side::columns) == 0 && !holds(sweeper))
      adopt(sweeper, sparse::united(sparse::find_pattern(sweeper, dye::numbers),
                                    sparse::transposed(*by_column)));
    return std::exchange(has_searched, false);
  }

  /// Sets a value for each entry of the pattern.
  template <class Sweeper> void evaluate(Sweeper &sweeper, typename Sweeper::real *values) const {
    for (const compression &part : parts)
      part.evaluate(sweeper, values);
  }

  /// The rows of each column.
  const std::shared_ptr<const index_lists> &pattern() const { return by_column; }

  int colour_count() const {
    int count = 0;
    for (const compression &part : parts)
      count += part.colour_count();
    return count;
  }

private:
  template <class Sweeper> bool holds(Sweeper &sweeper) {
    return std::all_of(parts.begin(), parts.end(),
                       [&](compression &part) { return part.holds(sweeper); });
  }

  /// Earlier entries stay, so that a branch that goes back and forth costs no further search. They
  /// go once they would outnumber the present ones.
  index_lists with_earlier(index_lists by_row) const {
    if (!by_column)
      return by_row;
    index_lists both = sparse::united(by_row, sparse::transposed(*by_column));
    return both.indices.size() <= 2 * by_row.indices.size() ? std::move(both) : std::move(by_row);
  }

  template <class Sweeper> void adopt(Sweeper &sweeper, const index_lists &by_row) {
    auto whole = std::make_shared<const index_lists>(sparse::transposed(by_row));
    const selection is_long = sweeper.has(side::columns) && sweeper.has(side::rows)
                                  ? sparse::choose_long_rows(by_row)
                                  : selection(by_row.size(), sweeper.has(side::rows));
    const selection is_short = sparse::complement(is_long), every_column(by_row.bound, true);
    std::vector<compression> made;
    if (sparse::has_any(is_short))
      made.emplace_back(side::columns, sparse::restricted(by_row, is_short), every_column, is_short,
                        *whole);
    if (sparse::has_any(is_long))
      made.emplace_back(side::rows, sparse::transposed(sparse::restricted(by_row, is_long)),
                        is_long, every_column, *whole);
    sweeper.disown_seeds();
    parts = std::move(made);
    by_column = std::move(whole);
    has_searched = true;
  }

  std::shared_ptr<const index_lists> by_column;
  std::vector<compression> parts;
  bool has_searched = false;
};

} // namespace ligase::detail::sparse

#endif

// Which columns can share a lane, and which rows are better left to the other mode?
//
// Columns that meet in no row get one colour, and one product with their sum gives all their
// entries (Curtis, Powell and Reid, 1974). A row of n entries needs n colours, but only one lane of
// the transpose. See Gebremedhin, Manne and Pothen, "What color is your Jacobian?", 2005.
#ifndef LIGASE_SPARSE_COLOURING_HPP
#define LIGASE_SPARSE_COLOURING_HPP

#include "lists.hpp"

#include <cstdint>

namespace ligase::detail::sparse {

inline constexpr int no_colour = -1;
/// A set of colours is a word.
inline constexpr int colours_in_word = 64;

struct colouring {
  std::vector<int> colours;
  int count = 0;

  explicit colouring(int columns = 0) : colours(columns, no_colour) {}

  void set(int column, int colour) {
    colours[column] = colour;
    count = std::max(count, colour + 1);
  }
};

/// Gives each column in turn the first colour that none of its rows has. A pass over the pattern
/// hands out one word of colours, so a long row does not cost the square of its length.
inline colouring colour_greedily(const index_lists &by_column) {
  colouring result(by_column.size());
  std::vector<int> waiting(by_column.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  for (int first = 0; !waiting.empty(); first += colours_in_word) {
    std::vector<std::uint64_t> of_row(by_column.bound);
    std::vector<int> left;
    for (const int column : waiting) {
      std::uint64_t taken = 0;
      for (const int row : by_column[column])
        taken |= of_row[row];
      if (~taken == 0) {
        left.push_back(column);
        continue;
      }
      const int bit = __builtin_ctzll(~taken);
      result.set(column, first + bit);
      for (const int row : by_column[column])
        of_row[row] |= std::uint64_t{1} << bit;
    }
    waiting = std::move(left);
  }
  return result;
}

/// Colours next the column whose neighbours have the most colours (Brélaz, 1979). On a grid that
/// follows the forced choices, and so finds 5 colours for five points where the greedy order takes
/// 7. It replaces `best`, which has at most one word of colours, if it needs fewer.
inline void improve_by_saturation(const index_lists &by_column, const index_lists &by_row,
                                  colouring &best) {
  struct queue {
    std::vector<int> columns;
    std::size_t next = 0;
  };
  colouring result(by_column.size());
  std::vector<std::uint64_t> taken(by_column.size());
  std::vector<queue> by_saturation(colours_in_word);
  // A column of the longest rows leaves the least choice, so it begins.
  std::vector<int> &unsaturated = by_saturation[0].columns;
  long most_neighbours = 0;
  for (int column = 0; column < by_column.size(); ++column) {
    unsaturated.push_back(column);
    long neighbours = 0;
    for (const int row : by_column[column])
      neighbours += by_row[row].size();
    if (neighbours > most_neighbours) {
      most_neighbours = neighbours;
      std::swap(unsaturated.front(), unsaturated.back());
    }
  }

  for (int level = 0; level >= 0;) {
    queue &most = by_saturation[level];
    if (most.next == most.columns.size()) {
      most.columns.clear();
      most.next = 0;
      --level;
      continue;
    }
    const int column = most.columns[most.next++];
    if (result.colours[column] != no_colour)
      continue;
    const int colour = __builtin_ctzll(~taken[column]);
    if (colour + 1 >= best.count)
      return;
    result.set(column, colour);
    for (const int row : by_column[column])
      for (const int other : by_row[row])
        if (result.colours[other] == no_colour && !(taken[other] >> colour & 1)) {
          const int saturation = __builtin_popcountll(taken[other] |= std::uint64_t{1} << colour);
          by_saturation[saturation].columns.push_back(other);
          level = std::max(level, saturation);
        }
  }
  best = std::move(result);
}

inline colouring colour_columns(const index_lists &by_column, const index_lists &by_row) {
  colouring best = colour_greedily(by_column);
  if (best.count > std::max(by_row.longest(), 1) && best.count <= colours_in_word)
    improve_by_saturation(by_column, by_row, best);
  return best;
}

/// The rows above some length, such that the two modes together take the fewest lanes. The longest
/// row that is left estimates the lanes of the one, and the longest column of these rows those of
/// the other, which count double.
inline selection choose_long_rows(const index_lists &by_row) {
  constexpr long cost_of_second_mode = 4;
  std::vector<int> in_column(by_row.bound);
  int limit = by_row.longest(), best_limit = limit;
  long least_cost = limit, longest_column = 0;
  while (limit > 0 && 2 * longest_column + cost_of_second_mode < least_cost) {
    const int above = std::exchange(limit, limit / 2);
    int longest_left = 0;
    for (int row = 0; row < by_row.size(); ++row)
      if (const int length = by_row[row].size(); length <= limit)
        longest_left = std::max(longest_left, length);
      else if (length <= above)
        for (const int column : by_row[row])
          longest_column = std::max<long>(longest_column, ++in_column[column]);
    limit = longest_left;
    if (const long cost = limit + 2 * longest_column + cost_of_second_mode; cost < least_cost) {
      least_cost = cost;
      best_limit = limit;
    }
  }
  selection is_long(by_row.size());
  for (int row = 0; row < by_row.size(); ++row)
    is_long[row] = static_cast<char>(by_row[row].size() > best_limit);
  return is_long;
}

} // namespace ligase::detail::sparse

#endif

// A sparsity pattern, as compressed lists of indices.
//
// The headers of this folder, but for sweeper.hpp, make no request. The Julia package compiles
// them too, with a sweeper of its own.
#ifndef LIGASE_SPARSE_LISTS_HPP
#define LIGASE_SPARSE_LISTS_HPP

#include "../support.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <vector>

namespace ligase::detail::sparse {

/// Indices are `int`s, as Eigen and most solvers take them.
inline int to_index(std::size_t count) {
  if (count > static_cast<std::size_t>(std::numeric_limits<int>::max()))
    fail<std::length_error>("a sparse matrix of Ligase's has fewer than 2^31 rows, columns and "
                            "entries, and this one would have more");
  return static_cast<int>(count);
}

struct index_range {
  const int *first, *last;

  const int *begin() const { return first; }
  const int *end() const { return last; }
  int size() const { return static_cast<int>(last - first); }
};

/// The columns of each row, or the rows of each column. Each list ascends.
struct index_lists {
  /// Every index is below this.
  int bound = 0;
  std::vector<int> starts = {0}, indices;

  index_lists() = default;
  explicit index_lists(int bound) : bound(bound) {}

  int size() const { return static_cast<int>(starts.size()) - 1; }
  index_range operator[](int list) const {
    return {indices.data() + starts[list], indices.data() + starts[list + 1]};
  }

  /// Makes a list of the indices that have been added since the last one.
  void end_list() { starts.push_back(to_index(indices.size())); }

  int longest() const {
    int most = 0;
    for (int list = 0; list < size(); ++list)
      most = std::max(most, (*this)[list].size());
    return most;
  }

  /// The position of `index` among all the indices if it is in `list`, and otherwise -1.
  int find(int list, int index) const {
    const index_range range = (*this)[list];
    const int *found = std::lower_bound(range.first, range.last, index);
    return found != range.last && *found == index ? static_cast<int>(found - indices.data()) : -1;
  }
};

inline index_lists transposed(const index_lists &lists) {
  index_lists result(lists.size());
  result.starts.assign(static_cast<std::size_t>(lists.bound) + 1, 0);
  for (const int index : lists.indices)
    ++result.starts[index + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  result.indices.resize(lists.indices.size());
  std::vector<int> next = result.starts;
  for (int list = 0; list < lists.size(); ++list)
    for (const int index : lists[list])
      result.indices[next[index]++] = list;
  return result;
}

inline index_lists united(const index_lists &a, const index_lists &b) {
  index_lists result(a.bound);
  for (int list = 0; list < a.size(); ++list) {
    std::set_union(a[list].begin(), a[list].end(), b[list].begin(), b[list].end(),
                   std::back_inserter(result.indices));
    result.end_list();
  }
  return result;
}

/// For each row or each column, whether it belongs to a subset.
using selection = std::vector<char>;

inline bool has_any(const selection &selected) {
  return std::any_of(selected.begin(), selected.end(), [](char is_in) { return is_in; });
}

inline selection complement(selection selected) {
  for (char &is_in : selected)
    is_in = static_cast<char>(!is_in);
  return selected;
}

/// The lists that are not selected become empty.
inline index_lists restricted(const index_lists &lists, const selection &selected) {
  index_lists result(lists.bound);
  for (int list = 0; list < lists.size(); ++list) {
    if (selected[list])
      result.indices.insert(result.indices.end(), lists[list].begin(), lists[list].end());
    result.end_list();
  }
  return result;
}

} // namespace ligase::detail::sparse

#endif

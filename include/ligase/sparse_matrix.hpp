// The type of sparse Jacobians and Hessians.
#ifndef LIGASE_SPARSE_MATRIX_HPP
#define LIGASE_SPARSE_MATRIX_HPP

#include "sparse/lists.hpp"

#include <memory>

namespace ligase {

/// Compressed columns, with indices from 0 that ascend in each column. It never changes, so its
/// copies share their arrays. An entry that is stored may be 0.
template <class Real> class sparse_matrix {
public:
  sparse_matrix() = default;
  /// For Ligase's own use.
  sparse_matrix(std::shared_ptr<const detail::sparse::index_lists> by_column,
                std::shared_ptr<const std::vector<Real>> entries)
      : by_column(std::move(by_column)), entries(std::move(entries)) {}

  std::size_t rows() const { return pattern().bound; }
  std::size_t cols() const { return pattern().size(); }
  /// The number of entries that are stored.
  std::size_t nonzeros() const { return pattern().indices.size(); }

  /// Column j has the entries from `column_starts()[j]` up to `column_starts()[j + 1]`.
  const std::vector<int> &column_starts() const { return pattern().starts; }
  const std::vector<int> &row_indices() const { return pattern().indices; }
  const std::vector<Real> &values() const { return value_or_empty(entries); }

  /// 0 for an entry that is not stored.
  Real operator()(std::size_t i, std::size_t j) const {
    if (i >= rows() || j >= cols())
      detail::fail<std::out_of_range>("ligase::sparse_matrix: there is no entry (" +
                                      std::to_string(i) + ", " + std::to_string(j) + ") in " +
                                      std::to_string(rows()) + " rows and " +
                                      std::to_string(cols()) + " columns");
    const int position = pattern().find(static_cast<int>(j), static_cast<int>(i));
    return position < 0 ? Real(0) : values()[position];
  }

  /// To any `Eigen::SparseMatrix`, which is known by its members. It stores the same entries.
  template <template <class, int, class> class Matrix, class Scalar, int Options, class Index,
            class = decltype(std::declval<Matrix<Scalar, Options, Index> &>().resizeNonZeros(0))>
  operator Matrix<Scalar, Options, Index>() const {
    if (std::max({rows(), cols(), nonzeros()}) > std::size_t(std::numeric_limits<Index>::max()))
      detail::fail<std::length_error>("ligase::sparse_matrix: it is too large for the index type "
                                      "of the matrix that it is converted to");
    constexpr int by_columns = 0;
    Matrix<Scalar, by_columns, Index> result(rows(), cols());
    result.resizeNonZeros(nonzeros());
    std::copy(column_starts().begin(), column_starts().end(), result.outerIndexPtr());
    std::copy(row_indices().begin(), row_indices().end(), result.innerIndexPtr());
    std::copy(values().begin(), values().end(), result.valuePtr());
    return result;
  }

private:
  template <class T> static const T &value_or_empty(const std::shared_ptr<const T> &pointer) {
    static const T empty{};
    return pointer ? *pointer : empty;
  }
  const detail::sparse::index_lists &pattern() const { return value_or_empty(by_column); }

  std::shared_ptr<const detail::sparse::index_lists> by_column;
  std::shared_ptr<const std::vector<Real>> entries;
};

} // namespace ligase

#endif

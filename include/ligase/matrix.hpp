// The type of Jacobians and Hessians.
#ifndef LIGASE_MATRIX_HPP
#define LIGASE_MATRIX_HPP

#include "traits.hpp"

namespace ligase {

/// Stored column by column with no gaps, as BLAS, Eigen and Armadillo take it.
template <class Real> class matrix {
public:
  matrix() = default;
  matrix(std::size_t rows, std::size_t cols)
      : row_count(rows), column_count(cols), entries(rows * cols) {}

  std::size_t rows() const { return row_count; }
  std::size_t cols() const { return column_count; }
  Real *data() { return entries.data(); }
  const Real *data() const { return entries.data(); }
  Real &operator()(std::size_t i, std::size_t j) { return entries[i + j * row_count]; }
  const Real &operator()(std::size_t i, std::size_t j) const { return entries[i + j * row_count]; }

private:
  std::size_t row_count = 0, column_count = 0;
  std::vector<Real> entries;
};

namespace detail {

template <class Real>
struct known_layout<matrix<Real>> : array_layout<Real, matrix<Real>, dynamic> {
  static std::array<std::size_t, 2> extents(const matrix<Real> &x) { return {x.rows(), x.cols()}; }

  template <class Self, class Visit> static void for_each(Self &x, Visit visit) {
    for (std::size_t i = 0; i < x.rows() * x.cols(); ++i)
      visit(x.data()[i]);
  }
};

} // namespace detail
} // namespace ligase

#endif

// Eigen's dense types. They are known by their members, so that Eigen may be included before
// Ligase, after it, or not at all.
#ifndef LIGASE_EIGEN_HPP
#define LIGASE_EIGEN_HPP

#include "traits.hpp"

namespace ligase::detail {

/// Only what derives from DenseBase has all these.
template <class T>
using eigen_dense_t = std::void_t<typename T::PlainObject, typename T::ConstColwiseReturnType,
                                  std::enable_if_t<is_number<typename T::Scalar>>>;

/// A Map with neither strides nor a promise of alignment, which can be laid over a plain copy.
template <class T, class = void> inline constexpr bool is_packed_map = false;
template <template <class, int, class> class Map, class Matrix, class Stride>
inline constexpr bool is_packed_map<
    Map<Matrix, 0, Stride>,
    std::enable_if_t<Stride::InnerStrideAtCompileTime == 0 && Stride::OuterStrideAtCompileTime == 0,
                     std::void_t<typename Map<Matrix, 0, Stride>::PointerArgType>>> = true;

/// Entries go column by column, whatever the order in memory.
template <class T>
struct known_layout<T, std::enable_if_t<is_detected<eigen_dense_t, T>>>
    : array_layout<typename T::Scalar, typename T::PlainObject,
                   (T::SizeAtCompileTime < 0) ? dynamic : std::size_t(T::SizeAtCompileTime)> {
  using plain = typename T::PlainObject;

  static std::array<std::size_t, 2> extents(const T &x) {
    return {static_cast<std::size_t>(x.rows()), static_cast<std::size_t>(x.cols())};
  }

  template <class Self, class Visit> static void for_each(Self &x, Visit visit) {
    const auto rows = x.rows(), columns = x.cols();
    for (std::remove_const_t<decltype(rows)> j = 0; j < columns; ++j)
      for (std::remove_const_t<decltype(rows)> i = 0; i < rows; ++i)
        visit(x.coeffRef(i, j));
  }

  static plain copy(const T &x) { return x; }

  template <class Map = T, class = std::enable_if_t<is_packed_map<Map>>> static Map view(plain &x) {
    return Map(x.data(), x.rows(), x.cols());
  }
};

} // namespace ligase::detail

#endif

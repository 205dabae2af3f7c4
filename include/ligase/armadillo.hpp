// Armadillo's dense types. They are known by their members, so that Armadillo may be included
// before Ligase, after it, or not at all.
#ifndef LIGASE_ARMADILLO_HPP
#define LIGASE_ARMADILLO_HPP

#include "traits.hpp"

namespace ligase::detail {

/// The Mat or Cube that an expression gives. Sparse matrices have no `memptr`.
template <class T> using evaluated_t = bare_t<decltype(std::declval<const T &>().eval())>;
template <class T> using memory_t = decltype(std::declval<T &>().memptr());
template <class T> using slices_t = decltype(T::n_slices);

template <class T>
using armadillo_dense_t = std::void_t<typename T::pod_type, memory_t<evaluated_t<T>>,
                                      std::enable_if_t<is_number<typename T::elem_type>>>;

template <class T>
using armadillo_plain_t = std::conditional_t<is_detected<memory_t, T>, T, evaluated_t<T>>;

template <class T>
struct known_layout<T, std::enable_if_t<is_detected<armadillo_dense_t, T>>>
    : array_layout<typename T::elem_type, armadillo_plain_t<T>, dynamic> {
  static auto extents(const T &x) {
    if constexpr (is_detected<slices_t, T>)
      return std::array<std::size_t, 3>{x.n_rows, x.n_cols, x.n_slices};
    else
      return std::array<std::size_t, 2>{x.n_rows, x.n_cols};
  }

  template <class Self, class Visit> static void for_each(Self &x, Visit visit) {
    for (auto *entry = x.memptr(), *end = entry + x.n_elem; entry != end; ++entry)
      visit(*entry);
  }

  static armadillo_plain_t<T> copy(const T &x) { return x.eval(); }
};

} // namespace ligase::detail

#endif

// A value as the sequence of its reals.
#ifndef LIGASE_REALS_HPP
#define LIGASE_REALS_HPP

#include "armadillo.hpp"
#include "eigen.hpp"
#include "traits.hpp"

namespace ligase {
namespace detail {

template <class T, class Visit> void for_each_real(T &x, Visit &&visit) {
  if constexpr (std::is_floating_point_v<T>)
    visit(x);
  else
    layout<T>::for_each(
        x, [&](auto &part, const char * = nullptr) -> void { detail::for_each_real(part, visit); });
}

template <class T> std::size_t count_reals([[maybe_unused]] const T &x) {
  if constexpr (layout<T>::size != dynamic) {
    return layout<T>::size;
  } else {
    std::size_t count = 0;
    detail::for_each_real(x, [&](const auto &) { ++count; });
    return count;
  }
}

template <class T, class Real> void write_reals(const T &x, Real *to) {
  detail::for_each_real(x, [&](const auto &entry) { *to++ = static_cast<Real>(entry); });
}

template <class T, class Real> void read_reals(T &x, const Real *from) {
  detail::for_each_real(
      x, [&](auto &entry) { entry = static_cast<bare_t<decltype(entry)>>(*from++); });
}

/// `shape` with other reals.
template <class T, class Real> T with_reals(T shape, const Real *from) {
  detail::read_reals(shape, from);
  return shape;
}

/// Room for the reals of a `T`: on the stack if they are known to be few.
template <class Real, class T>
using buffer = std::conditional_t<(layout<T>::size <= 256),
                                  std::array<Real, layout<T>::size <= 256 ? layout<T>::size : 0>,
                                  std::vector<Real>>;

template <class Real, class T> buffer<Real, T> zeros([[maybe_unused]] std::size_t count) {
  if constexpr (std::is_same_v<buffer<Real, T>, std::vector<Real>>)
    return std::vector<Real>(count);
  else
    return {};
}

template <class Real, class T> buffer<Real, T> flatten(const T &x) {
  buffer<Real, T> reals = zeros<Real, T>(detail::count_reals(x));
  detail::write_reals(x, reals.data());
  return reals;
}

/// `x` if it owns its numbers, and otherwise a copy that does.
template <class T> decltype(auto) to_plain(T &&x) {
  if constexpr (is_owner<bare_t<T>>)
    return std::forward<T>(x);
  else
    return layout<T>::copy(x);
}

template <class T> using view_t = decltype(layout<T>::view(std::declval<plain_t<T> &>()));

/// What a function is given for an argument of type `T`, of which `x` is a copy.
template <class T> decltype(auto) as_argument(plain_t<T> &x) {
  if constexpr (is_detected<view_t, T>)
    return layout<T>::view(x);
  else
    return std::as_const(x);
}

} // namespace detail

/// A shadow for `x`: a value of its shape that is all zero.
template <class T> [[nodiscard]] auto zero_like(const T &x) {
  static_assert(detail::is_differentiable<T>, "ligase::zero_like: this type has no derivative");
  static_assert(detail::layout<T>::is_own_shadow,
                "ligase::zero_like cannot clear the members that ligase::traits leaves out; make "
                "this shadow yourself");
  detail::plain_t<T> zero = detail::to_plain(x);
  detail::for_each_real(zero, [](auto &entry) { entry = 0; });
  return zero;
}

} // namespace ligase

#endif

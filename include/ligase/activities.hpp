// The ways to pass an argument: constant, active, or duplicated with a shadow.
#ifndef LIGASE_ACTIVITIES_HPP
#define LIGASE_ACTIVITIES_HPP

#include "shape.hpp"

namespace ligase {
namespace detail {

/// In each of these, `T` refers to an lvalue or holds an rvalue.
template <class T> struct constant_argument {
  T value;
};

template <class T> struct active_argument {
  T value, shadow;
};

/// `TakesAdjoint` says that what is added to the shadow will reach the caller.
template <class T, class Shadow, bool TakesAdjoint> struct duplicated_argument {
  T value;
  Shadow shadow;
  static constexpr bool takes_adjoint = TakesAdjoint;
};

template <class T> inline constexpr bool is_constant = false;
template <class T> inline constexpr bool is_constant<constant_argument<T>> = true;
template <class T> inline constexpr bool is_active = false;
template <class T> inline constexpr bool is_active<active_argument<T>> = true;
template <class T> inline constexpr bool is_duplicated = false;
template <class T, class Shadow, bool TakesAdjoint>
inline constexpr bool is_duplicated<duplicated_argument<T, Shadow, TakesAdjoint>> = true;

/// Derivative code writes to a shadow wherever the function writes to the value, so a value whose
/// shadow is const is passed as const.
template <class T, class Shadow>
using as_const_as_t = std::conditional_t<
    std::is_const_v<std::remove_reference_t<Shadow>>,
    std::conditional_t<std::is_reference_v<T>, const std::remove_reference_t<T> &, const T>, T>;

template <class T, class Shadow> auto duplicate_pointer(T *value, Shadow *shadow) {
  static_assert(std::is_same_v<const T, const Shadow>,
                "ligase::duplicated: a pointer and its shadow must point to the same type");
  using pointer = as_const_as_t<T, Shadow> *;
  return duplicated_argument<pointer, pointer, !std::is_const_v<Shadow>>{value, shadow};
}

#ifdef __cpp_lib_span
template <class T, std::size_t N, class Range>
auto duplicate_span(std::span<T, N> value, Range &&of) {
  const std::span shadow(of);
  using element = typename decltype(shadow)::element_type;
  static_assert(std::is_same_v<const T, const element>,
                "ligase::duplicated: a span and its shadow must have the same type of element");
  static_assert(std::is_lvalue_reference_v<Range> || is_span<bare_t<Range>>,
                "ligase::duplicated: the shadow of a span must be a span, or a named container");
  if (shadow.size() != value.size())
    fail("ligase::duplicated: the shadow has " + std::to_string(shadow.size()) +
         " elements, but the span has " + std::to_string(value.size()));
  using span = std::span<as_const_as_t<T, element>, N>;
  return duplicated_argument<span, span, !std::is_const_v<element>>{value, span(shadow)};
}
#endif

} // namespace detail

/// An argument that has no derivative.
template <class T>
[[nodiscard]] LIGASE_DETAIL_INLINE detail::constant_argument<T> constant(T &&value) {
  return {std::forward<T>(value)};
}

/// An argument whose derivative `reverse` returns. The function gets a copy.
template <class T> [[nodiscard]] auto active(const T &value) {
  static_assert(
      detail::is_own_shadow<T>,
      "ligase::active takes a floating-point number or a container that owns some; pass "
      "a pointer or a span with ligase::duplicated, and an integer with ligase::constant");
  if constexpr (detail::is_own_shadow<T>)
    return detail::active_argument<T>{value, ligase::zero_like(value)};
}

/// An argument with its shadow: two objects of one type, two pointers, or two spans.
template <class T, class Shadow> [[nodiscard]] auto duplicated(T &&value, Shadow &&shadow) {
  using namespace detail;
  if constexpr (std::is_pointer_v<std::decay_t<T>> && std::is_pointer_v<std::decay_t<Shadow>> &&
                !(std::is_array_v<bare_t<T>> && std::is_array_v<bare_t<Shadow>>)) {
    return detail::duplicate_pointer(value, shadow);
  } else if constexpr (is_span<bare_t<T>>) {
    return duplicate_span(value, std::forward<Shadow>(shadow));
  } else {
    static_assert(std::is_same_v<bare_t<T>, bare_t<Shadow>>,
                  "ligase::duplicated: a value and its shadow must have the same type");
    static_assert(
        !std::is_integral_v<bare_t<T>>,
        "ligase::duplicated: an integer has no derivative; pass it with ligase::constant");
    if constexpr (is_differentiable<T>) {
      constexpr bool is_whole = is_owner<bare_t<T>> || std::is_array_v<bare_t<T>>;
      static_assert(is_whole, "ligase::duplicated: a shadow cannot be matched with a view or an "
                              "expression; pass the whole matrix, or pointers to the data");
      if constexpr (is_whole && std::is_same_v<bare_t<T>, bare_t<Shadow>>)
        detail::require_same_shape("ligase::duplicated", "the shadow", shadow, "the value", value);
    }
    constexpr bool takes_adjoint =
        std::is_lvalue_reference_v<Shadow> && !std::is_const_v<std::remove_reference_t<Shadow>>;
    return duplicated_argument<as_const_as_t<T, Shadow>, Shadow, takes_adjoint>{
        std::forward<T>(value), std::forward<Shadow>(shadow)};
  }
}

} // namespace ligase

#endif

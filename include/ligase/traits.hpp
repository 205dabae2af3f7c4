// Which types have a derivative, and where their reals are: the standard library's types, and
// the customisation point for users' own.
#ifndef LIGASE_TRAITS_HPP
#define LIGASE_TRAITS_HPP

#include "support.hpp"

#include <complex>
#include <vector>
#if __cplusplus >= 202002L && __has_include(<span>)
#include <span>
#endif

namespace ligase {

/// Specialise this for a copyable type that owns its numbers:
///
///   template <> struct ligase::traits<spring> {
///     using real = double; // Its widest real. Optional, and double by default.
///     template <class Self, class Visit> static void for_each(Self &s, Visit visit) {
///       visit(s.stiffness, "stiffness"); // Any part that has a derivative. The name is optional.
///     }
///   };
///
/// Members that are not visited are constants.
template <class T, class Enable = void> struct traits {
  using is_unspecialised = void;
};

namespace detail {

inline constexpr std::size_t dynamic = static_cast<std::size_t>(-1);

/// What a layout says of a type:
///
///   real           its widest real;
///   plain          the type itself, or for a view the type that owns a copy of its numbers;
///   size           how many reals it holds, or `dynamic`;
///   is_own_shadow  whether it holds no other reals, so that a zeroed copy is a shadow;
///   for_each       visits its parts, unless it is a real or a view.
///
/// An array adds `element`, and `extents` with the fastest first. A view adds `copy`, and `view`
/// if one can be laid over a copy.
template <class Real, class Plain, std::size_t Size, bool IsOwnShadow> struct layout_base {
  using real = Real;
  using plain = Plain;
  static constexpr std::size_t size = Size;
  static constexpr bool is_own_shadow = IsOwnShadow;
};

template <class T, class = void> struct known_layout {};
template <class T> struct user_layout;

template <class T> using unspecialised_t = typename traits<T>::is_unspecialised;
template <class T>
using layout = std::conditional_t<is_detected<unspecialised_t, bare_t<T>>, known_layout<bare_t<T>>,
                                  user_layout<bare_t<T>>>;

template <class T> using real_t = typename layout<T>::real;
template <class T> using plain_t = typename layout<T>::plain;
template <class T> inline constexpr bool is_differentiable = is_detected<plain_t, T>;

template <class T> using owner_t = std::enable_if_t<std::is_same_v<plain_t<T>, T>>;
/// Whether `T` has a derivative and owns its numbers.
template <class T> inline constexpr bool is_owner = is_detected<owner_t, T>;

template <class T> using own_shadow_t = std::enable_if_t<layout<T>::is_own_shadow, owner_t<T>>;
template <class T> inline constexpr bool is_own_shadow = is_detected<own_shadow_t, T>;

template <class T> using declared_real_t = typename traits<T>::real;
template <class T> auto real_of_traits() {
  if constexpr (is_detected<declared_real_t, T>)
    return declared_real_t<T>();
  else
    return double();
}

template <class T>
struct user_layout : layout_base<decltype(real_of_traits<T>()), T, dynamic, false> {
  static_assert(std::is_copy_constructible_v<T>, "a type with ligase::traits must be copyable");

  template <class Self, class Visit> static void for_each(Self &x, Visit visit) {
    traits<T>::for_each(x, [&](auto &part, const char *name = nullptr) -> void {
      using element = std::remove_cv_t<std::remove_all_extents_t<bare_t<decltype(part)>>>;
      static_assert(is_owner<element>,
                    "ligase::traits<T>::for_each visits a part that has no derivative or does not "
                    "own its numbers; leave out integers, pointers and views");
      if constexpr (is_owner<element>) {
        static_assert(sizeof(real_t<element>) <= sizeof(real_t<T>),
                      "ligase::traits<T>::for_each visits a part that is more precise than "
                      "ligase::traits<T>::real, which is double by default");
        visit(part, name);
      }
    });
  }
};

template <class Real>
struct known_layout<Real, std::enable_if_t<std::is_floating_point_v<Real>>>
    : layout_base<Real, Real, 1, true> {};

template <class Real>
struct known_layout<std::complex<Real>, std::enable_if_t<std::is_floating_point_v<Real>>>
    : layout_base<Real, std::complex<Real>, 2, true> {
  template <class Self, class Visit> static void for_each(Self &z, Visit visit) {
    auto *parts =
        reinterpret_cast<std::conditional_t<std::is_const_v<Self>, const Real, Real> *>(&z);
    visit(parts[0], "real");
    visit(parts[1], "imag");
  }
};

template <class T> inline constexpr bool is_number = std::is_floating_point_v<T>;
template <class T> inline constexpr bool is_number<std::complex<T>> = std::is_floating_point_v<T>;

/// `Count` elements of one type, or a `dynamic` number.
template <class Element, class Plain, std::size_t Count>
struct array_layout : layout_base<real_t<Element>, Plain,
                                  Count == dynamic || layout<Element>::size == dynamic
                                      ? dynamic
                                      : Count * layout<Element>::size,
                                  layout<Element>::is_own_shadow> {
  using element = Element;
};

template <class Element, class Plain, std::size_t Count>
struct range_layout : array_layout<Element, Plain, Count> {
  template <class Range> static std::array<std::size_t, 1> extents(const Range &x) {
    return {std::size(x)};
  }
  template <class Self, class Visit> static void for_each(Self &x, Visit visit) {
    for (auto &each : x)
      visit(each);
  }
};

template <class Element, class Allocator>
struct known_layout<std::vector<Element, Allocator>, owner_t<Element>>
    : range_layout<Element, std::vector<Element, Allocator>, dynamic> {};

template <class Element, std::size_t N>
struct known_layout<std::array<Element, N>, owner_t<Element>>
    : range_layout<Element, std::array<Element, N>, N> {};

/// A built-in array cannot be returned, so it counts as a view of a std::array.
template <class Element, std::size_t N>
struct known_layout<Element[N], std::void_t<owner_t<std::remove_all_extents_t<Element>>>>
    : range_layout<Element, std::array<plain_t<Element>, N>, N> {
  using builtin = Element[N];
  using plain = std::array<plain_t<Element>, N>;

  static plain copy(const builtin &x) {
    plain result{};
    for (std::size_t i = 0; i < N; ++i)
      if constexpr (std::is_array_v<Element>)
        result[i] = layout<Element>::copy(x[i]);
      else
        result[i] = x[i];
    return result;
  }
  static const builtin &view(const plain &x) { return reinterpret_cast<const builtin &>(x); }
};

template <class T> inline constexpr bool is_span = false;

#ifdef __cpp_lib_span
template <class Element, std::size_t N> inline constexpr bool is_span<std::span<Element, N>> = true;

template <class Element, std::size_t N>
struct known_layout<std::span<Element, N>, owner_t<std::remove_const_t<Element>>>
    : range_layout<std::remove_const_t<Element>, std::vector<std::remove_const_t<Element>>,
                   dynamic> {
  using plain = std::vector<std::remove_const_t<Element>>;

  static plain copy(std::span<Element, N> x) { return plain(x.begin(), x.end()); }
  static std::span<Element, N> view(plain &x) { return std::span<Element, N>(x); }
};
#endif

template <class Tuple, class... Parts>
struct tuple_layout : layout_base<std::common_type_t<float, real_t<Parts>...>, Tuple,
                                  ((layout<Parts>::size == dynamic) || ...)
                                      ? dynamic
                                      : (std::size_t{0} + ... + layout<Parts>::size),
                                  (layout<Parts>::is_own_shadow && ...)> {
  template <class Self, class Visit> static void for_each(Self &x, Visit visit) {
    std::apply([&](auto &...parts) { (visit(parts), ...); }, x);
  }
};

template <class... Parts>
struct known_layout<std::tuple<Parts...>, std::enable_if_t<(is_owner<Parts> && ...)>>
    : tuple_layout<std::tuple<Parts...>, Parts...> {};

template <class First, class Second>
struct known_layout<std::pair<First, Second>, std::enable_if_t<is_owner<First> && is_owner<Second>>>
    : tuple_layout<std::pair<First, Second>, First, Second> {};

} // namespace detail
} // namespace ligase

#endif

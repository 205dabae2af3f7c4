// `reverse` and `forward`: one sweep, on the caller's own values and shadows.
#ifndef LIGASE_MODES_HPP
#define LIGASE_MODES_HPP

#include "result.hpp"
#include "sweep.hpp"

namespace ligase {
namespace detail {

template <class T> inline constexpr bool is_discrete = std::is_integral_v<T> || std::is_enum_v<T>;

template <class Argument> constexpr bool takes_adjoint() {
  if constexpr (is_duplicated<Argument>)
    return Argument::takes_adjoint;
  else
    return true;
}

/// Says what is wrong with a call of `reverse` or `forward`, and returns whether all is well.
template <mode Mode, class F, class... Arguments> constexpr bool check_sweep() {
  constexpr bool are_marked =
      ((is_constant<Arguments> || is_active<Arguments> || is_duplicated<Arguments>) && ...);
  static_assert(are_marked, "each argument of ligase::reverse and ligase::forward needs an "
                            "activity: ligase::constant, ligase::active or ligase::duplicated");
  if constexpr (are_marked) {
    static_assert(Mode == mode::reverse || !(is_active<Arguments> || ...),
                  "ligase::active is for reverse mode; give ligase::forward the tangent, with "
                  "ligase::duplicated(value, tangent)");
    static_assert(Mode == mode::forward || (takes_adjoint<Arguments>() && ...),
                  "ligase::reverse adds to a shadow, so that cannot be const or a temporary; to "
                  "have a derivative returned, use ligase::active");
    constexpr bool is_callable = is_detected<call_t, F, passed_t<Arguments>...>;
    static_assert(is_callable, "the function cannot be called with these arguments; note that a "
                               "value whose shadow is const is passed as const");
    return is_callable;
  }
  return false;
}

template <class Argument> auto derivative_of([[maybe_unused]] Argument &argument) {
  if constexpr (is_active<Argument>)
    return std::tuple<decltype(argument.shadow)>(std::move(argument.shadow));
  else
    return std::tuple<>();
}

struct flattening {
  template <class F, class T, class Buffer, class... Args>
  static LIGASE_DETAIL_INLINE void call(F &f, result_shape<T> *shape, Buffer *reals,
                                        Args &&...args) {
    const T value = detail::to_plain(f(std::forward<Args>(args)...));
    detail::store_result(value, *shape, *reals);
  }
};

} // namespace detail

/// Calls `f` and sweeps back, with a seed of 1 for a real result. Returns a tuple of the result,
/// if there is one, and the derivatives of the active arguments.
template <class F, class... Arguments>
LIGASE_DETAIL_INLINE auto reverse(F &&f, Arguments... arguments) {
  using namespace detail;
  if constexpr (check_sweep<mode::reverse, F, Arguments...>()) {
    using result = bare_t<call_t<F, passed_t<Arguments>...>>;
    if constexpr (std::is_void_v<result>) {
      detail::sweep<mode::reverse, dropping>(f, arguments...);
      return std::tuple_cat(detail::derivative_of(arguments)...);
    } else if constexpr (std::is_floating_point_v<result>) {
      result value = 0, seed = 1;
      detail::sweep<mode::reverse, storing>(f, detail::with_shadow(&value, &seed), arguments...);
      return std::tuple_cat(std::tuple(value), detail::derivative_of(arguments)...);
    } else if constexpr (is_discrete<result>) {
      result value{};
      detail::sweep<mode::reverse, storing>(f, ligase::constant(&value), arguments...);
      return std::tuple_cat(std::tuple(value), detail::derivative_of(arguments)...);
    } else {
      static_assert(is_discrete<result>,
                    "ligase::reverse can seed only a real result; use ligase::vjp, or write the "
                    "result to a duplicated argument whose shadow holds the seed");
    }
  }
}

/// Calls `f` and carries the tangents along. Returns its value and that value's tangent, or what
/// `f` returns if that is an integer or nothing.
template <class F, class... Arguments>
LIGASE_DETAIL_INLINE auto forward(F &&f, Arguments... arguments) {
  using namespace detail;
  if constexpr (check_sweep<mode::forward, F, Arguments...>()) {
    using result = bare_t<call_t<F, passed_t<Arguments>...>>;
    if constexpr (std::is_void_v<result>) {
      detail::sweep<mode::forward, dropping>(f, arguments...);
    } else if constexpr (is_differentiable<result>) {
      forward_result<plain_t<result>> out;
      detail::sweep<mode::forward, flattening>(f, ligase::constant(&out.shape),
                                               detail::with_shadow(&out.value, &out.tangent),
                                               arguments...);
      return out.get();
    } else if constexpr (is_discrete<result>) {
      result value{};
      detail::sweep<mode::forward, storing>(f, ligase::constant(&value), arguments...);
      return value;
    } else {
      static_assert(is_discrete<result>, "ligase::forward: the function's result has no derivative "
                                         "that Ligase knows; specialise ligase::traits for it");
    }
  }
}

} // namespace ligase

#endif

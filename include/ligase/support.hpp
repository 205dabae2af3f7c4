// Small tools that the other headers share.
#ifndef LIGASE_SUPPORT_HPP
#define LIGASE_SUPPORT_HPP

#include "plugin.h"

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace ligase::detail {

template <class T> using bare_t = std::remove_cv_t<std::remove_reference_t<T>>;
template <std::size_t I, class... T> using nth_t = std::tuple_element_t<I, std::tuple<T...>>;

template <class Void, template <class...> class Query, class... T>
struct detector : std::false_type {};
template <template <class...> class Query, class... T>
struct detector<std::void_t<Query<T...>>, Query, T...> : std::true_type {};
/// Whether `Query<T...>` is a type.
template <template <class...> class Query, class... T>
inline constexpr bool is_detected = detector<void, Query, T...>::value;

template <class F, class... Args>
using call_t = decltype(std::declval<F &>()(std::declval<Args>()...));

/// The positions in a pack at which a condition holds.
template <bool... Holds> struct positions_where {
  static constexpr std::size_t count = (std::size_t{0} + ... + Holds);

  /// How many of them come before `position`.
  static constexpr std::size_t rank(std::size_t position) {
    constexpr bool holds[] = {Holds..., false};
    std::size_t before = 0;
    for (std::size_t i = 0; i < position; ++i)
      before += holds[i];
    return before;
  }

  static constexpr std::size_t nth(std::size_t n) {
    std::size_t position = 0;
    while (rank(position + 1) <= n)
      ++position;
    return position;
  }

  template <std::size_t... N>
  static std::index_sequence<nth(N)...> select(std::index_sequence<N...>);
  using sequence = decltype(select(std::make_index_sequence<count>()));
};

/// The argument at position `I`.
template <std::size_t I, class First, class... Rest>
LIGASE_DETAIL_INLINE auto &&pick(First &&first, [[maybe_unused]] Rest &&...rest) {
  if constexpr (I == 0)
    return static_cast<First &&>(first);
  else
    return detail::pick<I - 1>(static_cast<Rest &&>(rest)...);
}

/// A pointer through which a request calls `f`. A function's own address is passed, and not the
/// place where that is kept, so that the plugin sees which function it is.
template <class F> LIGASE_DETAIL_INLINE auto handle_of(F &f) {
  if constexpr (std::is_pointer_v<F>)
    return f;
  else
    return __builtin_addressof(f);
}
template <class F> using handle_t = decltype(handle_of(std::declval<F &>()));

/// Null for a function object.
template <class F>
LIGASE_DETAIL_INLINE ligase_detail_function as_plain_function([[maybe_unused]] F &f) {
  if constexpr (std::is_function_v<std::remove_pointer_t<F>>)
    return reinterpret_cast<ligase_detail_function>(detail::handle_of(f));
  else
    return nullptr;
}

/// `Callback`, made to know at compile time that its first argument will be `known`.
template <auto Callback> LIGASE_DETAIL_INLINE auto bind(ligase_detail_function known) {
  return reinterpret_cast<decltype(Callback)>(
      __ligase_bind(reinterpret_cast<ligase_detail_function>(Callback), known));
}

template <auto Function> [[gnu::used]] inline constexpr auto __enzyme_inactivefn_ligase = Function;

/// Calls a function that no derivative enters or leaves.
template <auto Function, class... Args> decltype(auto) call_inactive(Args &&...args) {
  static_cast<void>(&__enzyme_inactivefn_ligase<Function>);
  return Function(std::forward<Args>(args)...);
}

/// Reports a mistake where no exception can pass.
[[noreturn]] inline void stop(const std::string &message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
}

/// Reports a mistake of the caller's.
template <class Error = std::invalid_argument> [[noreturn]] void fail(const std::string &message) {
#ifdef __cpp_exceptions
  throw Error(message);
#else
  stop(message);
#endif
}

} // namespace ligase::detail

#endif

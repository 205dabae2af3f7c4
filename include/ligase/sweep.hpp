// One request, made from arguments with activities.
#ifndef LIGASE_SWEEP_HPP
#define LIGASE_SWEEP_HPP

#include "activities.hpp"

namespace ligase {

enum class mode { automatic, forward, reverse };

namespace detail {

template <mode Mode, class Function, class... Operands>
LIGASE_DETAIL_INLINE void request(Function *function, Operands... operands) {
  const auto untyped = reinterpret_cast<ligase_detail_function>(function);
  if constexpr (Mode == mode::forward)
    ligase_detail_forward(untyped, operands...);
  else
    ligase_detail_reverse(untyped, operands...);
}

/// Every argument crosses a request as one pointer, so that no ABI can split or promote it: a
/// pointer as itself, and anything else by its address.
template <class T> struct crossing {
  static constexpr bool is_pointer = std::is_pointer_v<T>;
  using pointer = std::conditional_t<is_pointer, T, std::remove_reference_t<T> *>;

  static LIGASE_DETAIL_INLINE pointer pack(T &value) {
    if constexpr (is_pointer)
      return value;
    else
      return __builtin_addressof(value);
  }

  static LIGASE_DETAIL_INLINE decltype(auto) unpack(pointer packed) {
    if constexpr (is_pointer)
      return static_cast<std::remove_const_t<T>>(packed);
    else
      return *packed;
  }
};

template <class Argument> using crossing_of = crossing<decltype(Argument::value)>;
/// What the function is called with.
template <class Argument> using passed_t = decltype(crossing_of<Argument>::unpack(nullptr));

template <class Body, class Handle, class Shadowed, class Constants, class... Arguments>
struct sweep_of;

/// A pack cannot put a marker before each element. So the arguments with shadows go first, where
/// they need none. The constants repeat the marker of an unused one, and `run` restores the order.
template <class Body, class Handle, std::size_t... S, std::size_t... C, class... Arguments>
struct sweep_of<Body, Handle, std::index_sequence<S...>, std::index_sequence<C...>, Arguments...> {
  template <std::size_t I> using crossing_at = crossing_of<nth_t<I, Arguments...>>;

  static constexpr std::size_t place_of(std::size_t position) {
    constexpr std::size_t order[] = {S..., C...};
    std::size_t place = 0;
    while (order[place] != position)
      ++place;
    return place;
  }

  template <std::size_t... I, class... Pointers>
  static LIGASE_DETAIL_INLINE void reorder(std::index_sequence<I...>, Handle f,
                                           Pointers... packed) {
    Body::call(*f, crossing_at<I>::unpack(detail::pick<place_of(I)>(packed...))...);
  }

  static void run(typename crossing_at<S>::pointer... shadowed, Handle f, const void * /*unused*/,
                  typename crossing_at<C>::pointer... constants) {
    reorder(std::index_sequence_for<Arguments...>(), f, shadowed..., constants...);
  }

  template <mode Mode> static LIGASE_DETAIL_INLINE void ask(Handle f, Arguments &...arguments) {
    detail::request<Mode>(run, crossing_at<S>::pack(detail::pick<S>(arguments...).value)...,
                          &ligase_detail_unmarked, f, &ligase_detail_const, nullptr,
                          crossing_at<C>::pack(detail::pick<C>(arguments...).value)...,
                          &ligase_detail_interleave,
                          crossing<decltype(nth_t<S, Arguments...>::shadow)>::pack(
                              detail::pick<S>(arguments...).shadow)...);
  }
};

/// Differentiates `Body::call(f, arguments...)`, which returns nothing.
template <mode Mode, class Body, class F, class... Arguments>
LIGASE_DETAIL_INLINE void sweep(F &f, Arguments &&...arguments) {
  using shadowed = typename positions_where<!is_constant<bare_t<Arguments>>...>::sequence;
  using constants = typename positions_where<is_constant<bare_t<Arguments>>...>::sequence;
  sweep_of<Body, handle_t<F>, shadowed, constants, bare_t<Arguments>...>::template ask<Mode>(
      detail::handle_of(f), arguments...);
}

template <class T> LIGASE_DETAIL_INLINE auto with_shadow(T *value, const T *shadow) {
  return duplicated_argument<T *, const T *, true>{value, shadow};
}

/// Bodies. The function's value is dropped, or stored.
struct dropping {
  template <class F, class... Args> static LIGASE_DETAIL_INLINE void call(F &f, Args &&...args) {
    static_cast<void>(f(std::forward<Args>(args)...));
  }
};

struct storing {
  template <class F, class Result, class... Args>
  static LIGASE_DETAIL_INLINE void call(F &f, Result *result, Args &&...args) {
    *result = f(std::forward<Args>(args)...);
  }
};

} // namespace detail
} // namespace ligase

#endif

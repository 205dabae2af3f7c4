// `gradient` and `value_and_gradient`.
#ifndef LIGASE_GRADIENT_HPP
#define LIGASE_GRADIENT_HPP

#include "products.hpp"

namespace ligase {

/// The value of `f`, which is one real, and its gradient: a value of the argument's shape, or a
/// tuple of those if several arguments are not constant.
template <class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto value_and_gradient(F &&f, Args &&...args) {
  using namespace detail;
  if constexpr (check_call<true, F, Args...>()) {
    using function = function_of<std::remove_reference_t<F>, bare_t<Args>...>;
    using point = typename function::point;
    using result = typename function::result;
    if constexpr (is_own_shadow<typename point::variables>) {
      point p(std::in_place, std::forward<Args>(args)...);
      auto sum = ligase::zero_like(p.at);
      result value = 0, seed = 1;
      detail::request<mode::reverse>(function::in_place, &ligase_detail_unmarked,
                                     detail::handle_of(f), &ligase_detail_const, &p, &p.at, &sum,
                                     &value, &seed);
      return value_with_gradient<result, typename point::gradient>{
          value, point::to_gradient(std::move(sum))};
    } else {
      return detail::vjp(f, result(1), std::forward<Args>(args)...);
    }
  }
}

template <class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto gradient(F &&f, Args &&...args) {
  if constexpr (detail::check_call<true, F, Args...>())
    return ligase::value_and_gradient(f, std::forward<Args>(args)...).gradient;
}

} // namespace ligase

#endif

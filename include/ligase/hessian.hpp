// `hvp` and `hessian`: forward mode over reverse mode.
#ifndef LIGASE_HESSIAN_HPP
#define LIGASE_HESSIAN_HPP

#include "jacobian.hpp"
#include "products.hpp"

namespace ligase {
namespace detail {

/// The gradient of a `function_of`, as another map between arrays.
template <class Function> struct gradient_of : Function {
  using typename Function::handle;
  using typename Function::point;
  using typename Function::real;
  using typename Function::result;
  static constexpr bool makes_request = true;

  static void to_array(handle f, const point *p, result_shape<result> *shape, std::size_t n,
                       const real *x, real *gradient) {
    real value = 0, seed = 1;
    for (std::size_t i = 0; i < n; ++i)
      gradient[i] = 0;
    detail::sweep_arrays<mode::reverse, Function>(f, *p, *shape, {n, x, gradient},
                                                  {1, &value, &seed});
  }
};

template <std::size_t... A, std::size_t... D, class F, class... All>
LIGASE_DETAIL_INLINE auto hvp(std::index_sequence<A...>, std::index_sequence<D...>, F &f,
                              All &...all) {
  if constexpr (check_call<true, F, nth_t<A, All...>...>() &&
                check_directions<nth_t<sizeof...(A) + D, All...>...>()) {
    using function = gradient_of<function_of<F, bare_t<nth_t<A, All...>>...>>;
    using real = typename function::real;
    using point = typename function::point;
    point p(std::in_place, detail::pick<A>(all...)...);
    const auto x = detail::flatten<real>(p.at);
    auto dx = detail::flatten_directions<real>("ligase::hvp", p.at,
                                               detail::pick<sizeof...(A) + D>(all...)...);
    auto gradient = zeros<real, typename point::variables>(x.size()), product = gradient;
    result_shape<typename function::result> shape;
    detail::sweep_arrays<mode::forward, function>(detail::handle_of(f), p, shape,
                                                  {x.size(), x.data(), dx.data()},
                                                  {x.size(), gradient.data(), product.data()});
    detail::read_reals(p.at, product.data());
    return point::to_gradient(std::move(p.at));
  }
}

} // namespace detail

/// `hvp(f, x..., v...)` gives the product of the Hessian of `f` with `v`, in the shape of a
/// gradient.
template <class F, class... All> [[nodiscard]] LIGASE_DETAIL_INLINE auto hvp(F &&f, All &&...all) {
  if constexpr (constexpr std::size_t count = detail::count_arguments<All...>(); count > 0)
    return detail::hvp(std::make_index_sequence<count>(),
                       std::make_index_sequence<sizeof...(All) - count>(), f, all...);
}

/// A matrix with a row and a column for each real of the arguments. Each sweep gives `Width`
/// columns.
template <std::size_t Width = automatic_width, class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto hessian(F &&f, Args &&...args) {
  using namespace detail;
  if constexpr (check_call<true, F, Args...>() && check_width<Width>()) {
    using function = gradient_of<function_of<std::remove_reference_t<F>, bare_t<Args>...>>;
    using real = typename function::real;
    const typename function::point p(std::in_place, std::forward<Args>(args)...);
    const auto x = detail::flatten<real>(p.at);
    matrix<real> result(x.size(), x.size());
    detail::fill_jacobian<mode::forward, Width, function>(detail::handle_of(f), p, x.data(), {},
                                                          result);
    return result;
  }
}

} // namespace ligase

#endif

// `jvp` and `vjp`: a Jacobian's products with a vector.
#ifndef LIGASE_PRODUCTS_HPP
#define LIGASE_PRODUCTS_HPP

#include "point.hpp"

namespace ligase {
namespace detail {

/// How many of `All` are arguments, if a direction follows for each that is not constant.
template <class... All> constexpr std::size_t count_arguments() {
  constexpr std::size_t constants = positions_where<is_constant<bare_t<All>>...>::count;
  constexpr std::size_t others = sizeof...(All) - constants, arguments = constants + others / 2;
  constexpr bool are_paired =
      others > 0 && others % 2 == 0 &&
      positions_where<is_constant<bare_t<All>>...>::rank(arguments) == constants;
  static_assert(are_paired, "give the function's arguments, and then a direction for each that is "
                            "not ligase::constant");
  return are_paired ? arguments : 0;
}

template <class... Directions> constexpr bool check_directions() {
  constexpr bool are_known = (is_differentiable<Directions> && ...);
  static_assert(are_known,
                "a direction or a seed must hold floating-point numbers: write 1.0 for 1");
  return are_known;
}

/// The reals of one direction for each of `variables`, end to end.
template <class Real, class Variables, class... Directions>
buffer<Real, Variables> flatten_directions(const char *caller, const Variables &variables,
                                           const Directions &...directions) {
  auto reals = zeros<Real, Variables>(detail::count_reals(variables));
  Real *next = reals.data();
  const auto add = [&](const auto &variable, const auto &direction) {
    detail::require_same_shape(caller, "a direction", direction, "its argument", variable);
    detail::write_reals(direction, next);
    next += detail::count_reals(direction);
  };
  std::apply([&](const auto &...each) { (add(each, detail::to_plain(directions)), ...); },
             variables);
  return reals;
}

template <std::size_t... A, std::size_t... D, class F, class... All>
LIGASE_DETAIL_INLINE auto jvp(std::index_sequence<A...>, std::index_sequence<D...>, F &f,
                              All &&...all) {
  if constexpr (check_call<false, F, nth_t<A, All...>...>() &&
                check_directions<nth_t<sizeof...(A) + D, All...>...>()) {
    using function = function_of<F, bare_t<nth_t<A, All...>>...>;
    using real = typename function::real;
    // Nothing is moved from, since a direction may be the argument itself.
    const typename function::point p(std::in_place, detail::pick<A>(all...)...);
    const auto x = detail::flatten<real>(p.at);
    const auto dx = detail::flatten_directions<real>("ligase::jvp", p.at,
                                                     detail::pick<sizeof...(A) + D>(all...)...);
    forward_result<typename function::result> out;
    detail::request<mode::forward>(
        function::to_buffer, &ligase_detail_unmarked, detail::handle_of(f), &ligase_detail_const,
        &p, &ligase_detail_const, &out.shape, x.data(), dx.data(), &out.value, &out.tangent);
    return out.get();
  }
}

template <class F, class Seed, class... Args>
LIGASE_DETAIL_INLINE auto vjp(F &f, const Seed &seed, Args &&...args) {
  using function = function_of<F, bare_t<Args>...>;
  using real = typename function::real;
  using point = typename function::point;
  using result = typename function::result;
  auto dy = detail::flatten<real>(seed);
  auto y = zeros<real, Seed>(dy.size());
  point p(std::in_place, std::forward<Args>(args)...);
  const auto x = detail::flatten<real>(p.at);
  auto dx = zeros<real, typename point::variables>(x.size());
  result_shape<result> shape;
  detail::sweep_arrays<mode::reverse, function>(detail::handle_of(f), p, shape,
                                                {x.size(), x.data(), dx.data()},
                                                {y.size(), y.data(), dy.data()});
  detail::require_same_shape("ligase::vjp", "the seed", seed, "the function's value", shape.get());
  detail::read_reals(p.at, dx.data());
  return value_with_gradient<result, typename point::gradient>{
      detail::with_reals(shape.get(), y.data()), point::to_gradient(std::move(p.at))};
}

template <std::size_t... A, class F, class... All>
LIGASE_DETAIL_INLINE auto vjp_seed_last(std::index_sequence<A...>, F &f, All &...all) {
  if constexpr (check_call<false, F, nth_t<A, All...>...>() &&
                check_directions<nth_t<sizeof...(A), All...>>())
    return detail::vjp(f, detail::to_plain(detail::pick<sizeof...(A)>(all...)),
                       detail::pick<A>(all...)...);
}

} // namespace detail

/// `jvp(f, x..., v...)` gives the value of `f` and its derivative along `v`, in one forward sweep.
template <class F, class... All> [[nodiscard]] LIGASE_DETAIL_INLINE auto jvp(F &&f, All &&...all) {
  if constexpr (constexpr std::size_t count = detail::count_arguments<All...>(); count > 0)
    return detail::jvp(std::make_index_sequence<count>(),
                       std::make_index_sequence<sizeof...(All) - count>(), f, all...);
}

/// `vjp(f, x..., w)` gives the value of `f` and the gradient of its inner product with `w`, in one
/// reverse sweep.
template <class F, class... All> [[nodiscard]] LIGASE_DETAIL_INLINE auto vjp(F &&f, All &&...all) {
  static_assert(sizeof...(All) >= 2, "ligase::vjp takes the function, its arguments, and a seed "
                                     "of the shape of its result");
  if constexpr (sizeof...(All) >= 2)
    return detail::vjp_seed_last(std::make_index_sequence<sizeof...(All) - 1>(), f, all...);
}

} // namespace ligase

#endif

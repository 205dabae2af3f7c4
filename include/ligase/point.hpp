// The point at which a function is differentiated, and that function as a map between arrays.
//
// A point owns copies of the arguments. So a function cannot change the caller's values, a view's
// strides do not matter, and a value that the function also captures is constant there.
#ifndef LIGASE_POINT_HPP
#define LIGASE_POINT_HPP

#include "result.hpp"
#include "sweep.hpp"

namespace ligase::detail {

template <class Variables, class Constants, class... Args> class point_of;

template <std::size_t... V, std::size_t... C, class... Args>
class point_of<std::index_sequence<V...>, std::index_sequence<C...>, Args...> {
  using which_vary = positions_where<!is_constant<Args>...>;

public:
  using variables = std::tuple<plain_t<nth_t<V, Args...>>...>;
  /// The type of a gradient: that of the one variable, or a tuple.
  using gradient =
      std::conditional_t<sizeof...(V) == 1, std::tuple_element_t<0, variables>, variables>;
  /// The variables' positions among the arguments.
  static constexpr std::array<std::size_t, sizeof...(V)> positions = {V...};

  template <class... Given>
  explicit point_of(std::in_place_t, Given &&...given)
      : at(detail::to_plain(static_cast<nth_t<V, Given &&...>>(detail::pick<V>(given...)))...),
        constants(static_cast<nth_t<C, Given &&...>>(detail::pick<C>(given...))...) {
    detail::require_ownership(at);
  }

  /// The argument at position `I`, with `values` for the variables.
  template <std::size_t I> decltype(auto) argument([[maybe_unused]] variables &values) const {
    if constexpr (is_constant<nth_t<I, Args...>>)
      return (std::get<I - which_vary::rank(I)>(constants).value);
    else
      return as_argument<nth_t<I, Args...>>(std::get<which_vary::rank(I)>(values));
  }

  static gradient to_gradient(variables &&values) {
    if constexpr (sizeof...(V) == 1)
      return std::get<0>(std::move(values));
    else
      return std::move(values);
  }

  variables at;

private:
  std::tuple<nth_t<C, Args...>...> constants;
};

template <class... Args>
using point =
    point_of<typename positions_where<!is_constant<bare_t<Args>>...>::sequence,
             typename positions_where<is_constant<bare_t<Args>>...>::sequence, bare_t<Args>...>;

/// What a function is called with, for an argument of type `Arg`.
template <class Arg, bool = is_constant<Arg>> struct parameter {
  using type = decltype(as_argument<Arg>(std::declval<plain_t<Arg> &>()));
};
template <class Arg> struct parameter<Arg, true> {
  using type = decltype((std::declval<const Arg &>().value));
};
template <class Arg> using parameter_t = typename parameter<bare_t<Arg>>::type;

/// Says what is wrong with some arguments, and returns whether all is well.
template <class... Args> constexpr bool check_arguments() {
  constexpr bool has_integer = (std::is_integral_v<Args> || ...);
  constexpr bool has_pointer = (std::is_pointer_v<Args> || ...);
  constexpr bool has_shadow = ((is_active<Args> || is_duplicated<Args>) || ...);
  constexpr bool are_known = ((is_constant<Args> || is_differentiable<Args>) && ...);
  constexpr bool has_variable = (!is_constant<Args> || ...);
  static_assert(!has_integer, "an integer has no derivative: write 2.0 for 2, or pass it as "
                              "ligase::constant(2)");
  static_assert(!has_pointer, "a pointer does not tell how many numbers it points to: pass a span "
                              "or a container, or ligase::constant(pointer)");
  static_assert(!has_shadow, "ligase::active and ligase::duplicated are for ligase::reverse and "
                             "ligase::forward; here, pass the value itself");
  static_assert(are_known || has_integer || has_pointer || has_shadow,
                "an argument has no derivative that Ligase knows: pass it as "
                "ligase::constant(value), or specialise ligase::traits for its type");
  static_assert(has_variable, "there is no argument to differentiate by");
  return are_known && has_variable;
}

/// The same for a call of `F`, whose result must be one real if `IsScalar`.
template <bool IsScalar, class F, class... Args> constexpr bool check_call() {
  if constexpr (check_arguments<bare_t<Args>...>()) {
    constexpr bool is_callable = is_detected<call_t, F, parameter_t<Args>...>;
    static_assert(
        is_callable,
        "the function cannot be called with these arguments; it must take them by value "
        "or by const reference, and gets a strided view or an expression as a plain matrix");
    if constexpr (is_callable) {
      using result = bare_t<call_t<F, parameter_t<Args>...>>;
      static_assert(!IsScalar || std::is_floating_point_v<result>,
                    "the function must return one real number; for a complex number or a "
                    "container, use ligase::vjp or ligase::jacobian");
      static_assert(IsScalar || is_differentiable<result>,
                    "the function's result has no derivative that Ligase knows; return numbers or "
                    "a container of them, or specialise ligase::traits for its type");
      return IsScalar ? std::is_floating_point_v<result> : is_differentiable<result>;
    }
  }
  return false;
}

/// The functions that requests differentiate, for a call of `F` with `Args`.
template <class F, class... Args> struct function_of {
  using handle = handle_t<F>;
  using point = detail::point<Args...>;
  using variables = typename point::variables;
  using result = plain_t<call_t<F, parameter_t<Args>...>>;
  using real = std::common_type_t<real_t<variables>, real_t<result>>;
  using every_argument = std::index_sequence_for<Args...>;
  static constexpr bool makes_request = false;

  /// An expression is evaluated while the temporaries that it may refer to are alive.
  template <std::size_t... I>
  static LIGASE_DETAIL_INLINE result call(handle f, const point &p, variables &values,
                                          std::index_sequence<I...>) {
    if constexpr (is_owner<bare_t<call_t<F, parameter_t<Args>...>>>)
      return (*f)(p.template argument<I>(values)...);
    else
      return detail::to_plain((*f)(p.template argument<I>(values)...));
  }

  static LIGASE_DETAIL_INLINE result call(handle f, const point &p, const real *x) {
    variables values = p.at;
    detail::read_reals(values, x);
    return call(f, p, values, every_argument());
  }

  /// For variables that are their own shadows.
  static void in_place(handle f, const point *p, variables *values, result *y) {
    *y = call(f, *p, *values, every_argument());
  }

  static void to_array(handle f, const point *p, result_shape<result> *shape, std::size_t m,
                       const real *x, real *y) {
    detail::store_result(call(f, *p, x), *shape, y, m);
  }

  static void to_buffer(handle f, const point *p, result_shape<result> *shape, const real *x,
                        buffer<real_t<result>, result> *y) {
    detail::store_result(call(f, *p, x), *shape, *y);
  }
};

/// An array and its shadow. Under a width, the lanes' shadows lie end to end.
template <class Real> struct shadowed_array {
  std::size_t size;
  Real *values;
  std::remove_const_t<Real> *shadows;
};

/// One sweep of `Function::to_array`. The `markers` are for the whole request.
template <mode Mode, class Function, std::size_t Width = 1, class... Markers>
LIGASE_DETAIL_INLINE void
sweep_arrays(typename Function::handle f, const typename Function::point &p,
             result_shape<typename Function::result> &shape,
             shadowed_array<const typename Function::real> x,
             shadowed_array<typename Function::real> y, Markers... markers) {
  constexpr std::size_t bytes = sizeof(typename Function::real);
  decltype(&Function::to_array) target = nullptr;
  // An inner request is answered before the outer one could tell it which function it is given.
  if constexpr (Function::makes_request)
    target = detail::bind<Function::to_array>(detail::as_plain_function(f));
  else
    target = Function::to_array;
  detail::request<Mode>(target, markers..., &ligase_detail_width, Width, &ligase_detail_unmarked, f,
                        &ligase_detail_const, &p, &ligase_detail_const, &shape, y.size,
                        &ligase_detail_dupv, x.size * bytes, x.values, x.shadows,
                        &ligase_detail_dupv, y.size * bytes, y.values, y.shadows);
}

} // namespace ligase::detail

#endif

// `custom`: a function whose derivative is given by the user's own rule.
//
// A call has two parts, each with rules in Enzyme's convention. The first finds the value, out of
// the plugin's sight. Its reals then pass through the second, whose rules see flat arrays, so that
// one signature serves every type, and hand the user's rule whole values.
#ifndef LIGASE_CUSTOM_HPP
#define LIGASE_CUSTOM_HPP

#include "point.hpp"

#include <algorithm>

namespace ligase {
namespace detail {

/// A member's name is ambiguous in `probe` if `Rule` has it too, as a function, an overload set or
/// a template. So a rule with the wrong parameters is an error, and is not passed over.
struct rule_names {
  int jvp, vjp;
};
template <class Rule> struct probe : Rule, rule_names {};
template <class Rule> using no_jvp_t = decltype(probe<Rule>::jvp);
template <class Rule> using no_vjp_t = decltype(probe<Rule>::vjp);

template <class Rule> struct rule_value {
  template <class... A>
  auto operator()(A &&...a) const -> decltype(Rule::value(std::forward<A>(a)...)) {
    return Rule::value(std::forward<A>(a)...);
  }
};
template <class Rule, class... A> using jvp_t = decltype(Rule::jvp(std::declval<A>()...));
template <class Rule, class... A> using vjp_t = decltype(Rule::vjp(std::declval<A>()...));

/// A reverse sweep comes after the call has returned, so it needs its own copy of each constant.
template <class T> decltype(auto) as_kept(const T &argument) {
  if constexpr (is_constant<T>)
    return constant_argument<std::decay_t<decltype((argument.value))>>{argument.value};
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return constant_argument<T>{argument};
  else
    return argument;
}

template <class Rules> struct gradient_registration {
  decltype(&Rules::primal) primal = Rules::primal;
  decltype(&Rules::first) first = Rules::first;
  decltype(&Rules::second) second = Rules::second;
  decltype(&Rules::release) release = Rules::release;
  const char *property = "repeatable";
};
template <class Rules> struct derivative_registration {
  decltype(&Rules::primal) primal = Rules::primal;
  decltype(&Rules::tangent) tangent = Rules::tangent;
  const char *property = "repeatable";
};
template <class Rules>
[[gnu::used]] inline constexpr gradient_registration<Rules> __enzyme_register_gradient_ligase;
template <class Rules>
[[gnu::used]] inline constexpr derivative_registration<Rules> __enzyme_register_derivative_ligase;

template <class Rules, class... Args> void call_with_rules(Args... args) {
  static_cast<void>(&__enzyme_register_gradient_ligase<Rules>);
  static_cast<void>(&__enzyme_register_derivative_ligase<Rules>);
  Rules::primal(args...);
}

/// Rules that give no derivative, and keep a function's body from the plugin. To mark it inactive
/// would not do, since the plugin then still follows what it writes.
template <class In, class Out, void (&Function)(const In &, Out &)> struct opaque {
  static void primal(const In *in, Out *out) { Function(*in, *out); }
  static void tangent(const In *in, void *, Out *out, void *) { primal(in, out); }
  static void *first(const In *in, void *, Out *out, void *) { return primal(in, out), nullptr; }
  static void second(const In *, void *, Out *, void *, void *) {}
  static void release(void *) {}
};

/// One call of a function with a rule. A copy on the heap is its tape.
template <class Rule, class... Args> class custom_call {
  using function = function_of<const rule_value<Rule>, Args...>;
  using point = typename function::point;
  using variables = typename function::variables;
  using result = typename function::result;
  using real = typename function::real;
  using every_argument = typename function::every_argument;
  static constexpr bool has_jvp = !is_detected<no_jvp_t, Rule>,
                        has_vjp = !is_detected<no_vjp_t, Rule>;
  static_assert(has_jvp || has_vjp, "a rule needs a static function jvp, or vjp, or both");

public:
  template <class... Given> static result run(Given &&...given) {
    const point p(std::in_place, std::forward<Given>(given)...);
    std::optional<result> value;
    detail::call_with_rules<opaque<point, std::optional<result>, evaluate>>(&p, &value);
    const auto x = detail::flatten<real>(p.at);
    auto y = zeros<real, result>(detail::count_reals(*value));
    detail::call_with_rules<custom_call>(&p, &*value, x.data(), y.data());
    result found = detail::with_reals(*value, y.data());
    if constexpr (!std::is_trivially_destructible_v<result>)
      detail::call_with_rules<opaque<point, std::optional<result>, discard>>(&p, &value);
    return found;
  }

  static void primal(const point *, const result *value, const real *, real *y) {
    detail::write_reals(*value, y);
  }

  // Each pointer is followed by its shadow, which compares equal to it if it is constant. The value
  // is read back from `y`, where it has its derivative if these rules are differentiated in turn.

  static void tangent(const point *p, void *, const result *value, void *, const real *x,
                      const real *dx, real *y, real *dy) {
    primal(p, value, x, y);
    if (dy == y)
      return;
    const custom_call call(*p, *value, y);
    std::fill_n(dy, call.m, real(0));
    if (dx != x)
      call.add_jvp(dx, dy);
  }

  static void *first(const point *p, void *, const result *value, void *, const real *x, real *,
                     real *y, real *) {
    primal(p, value, x, y);
    return new custom_call(*p, *value, y);
  }

  static void second(const point *, void *, const result *, void *, const real *x, real *dx,
                     real *y, real *dy, void *tape) {
    const auto *call = static_cast<const custom_call *>(tape);
    if (dy == y)
      return;
    if (dx != x)
      call->add_vjp(dy, dx);
    std::fill_n(dy, call->m, real(0));
  }

  static void release(void *tape) { delete static_cast<custom_call *>(tape); }

private:
  custom_call(const point &where, const result &shape, const real *y)
      : p(where), value(detail::with_reals(shape, y)), n(detail::count_reals(where.at)),
        m(detail::count_reals(shape)) {}

  /// Under a width it is called for each lane.
  static void evaluate(const point &p, std::optional<result> &value) {
    if (value)
      return;
    const rule_value<Rule> f;
    variables at = p.at;
    value.emplace(function::call(&f, p, at, every_argument()));
    detail::require_ownership(*value);
  }

  /// A checkpointed step may not be seen to free what it was not seen to allocate.
  static void discard(const point &, std::optional<result> &value) { value.reset(); }

  template <class Given, class Wanted>
  static void add(const char *name, const Given &given, const char *wanted_is, const Wanted &wanted,
                  real *to) {
    static_assert(is_differentiable<Given>, "a rule's jvp returns the value's tangent, and its vjp "
                                            "the argument's gradient or a std::tuple of several");
    if constexpr (is_differentiable<Given>) {
      const auto &plain = detail::to_plain(given);
      detail::require_same_shape<stop>("ligase::custom", name, plain, wanted_is, wanted);
      detail::for_each_real(plain, [&](const auto &entry) { *to++ += static_cast<real>(entry); });
    }
  }

  template <std::size_t... I, std::size_t... V>
  void call_jvp(std::index_sequence<I...>, std::index_sequence<V...>, const real *dx,
                real *dy) const {
    constexpr bool fits = is_detected<jvp_t, Rule, parameter_t<Args>..., const result &,
                                      const std::tuple_element_t<V, variables> &...>;
    static_assert(fits, "a rule's jvp takes the arguments, then the value, then a tangent for each "
                        "argument that is not constant");
    if constexpr (fits) {
      variables at = p.at;
      const variables along = detail::with_reals(p.at, dx);
      add("the result of the rule's jvp",
          Rule::jvp(p.template argument<I>(at)..., value, std::get<V>(along)...), "the value",
          value, dy);
    }
  }

  template <std::size_t... I>
  void call_vjp(std::index_sequence<I...>, const real *dy, real *dx) const {
    constexpr bool fits =
        is_detected<vjp_t, Rule, parameter_t<Args>..., const result &, const result &>;
    static_assert(fits,
                  "a rule's vjp takes the arguments, then the value, then the value's adjoint");
    if constexpr (fits) {
      variables at = p.at;
      const result seed = detail::with_reals(value, dy);
      if constexpr (std::tuple_size_v<variables> == 1)
        add("the result of the rule's vjp", Rule::vjp(p.template argument<I>(at)..., value, seed),
            "the argument", std::get<0>(p.at), dx);
      else
        add("the result of the rule's vjp", Rule::vjp(p.template argument<I>(at)..., value, seed),
            "the tuple of arguments", p.at, dx);
    }
  }

  /// to += A' from, where `apply(u, v)` does v += A u: one call for each entry of `to`.
  template <class Apply>
  static void add_transposed(Apply apply, std::size_t from_size, const real *from,
                             std::size_t to_size, real *to) {
    std::vector<real> unit(to_size), column(from_size);
    for (std::size_t j = 0; j < to_size; ++j) {
      std::fill(column.begin(), column.end(), real(0));
      unit[j] = 1;
      apply(unit.data(), column.data());
      unit[j] = 0;
      for (std::size_t i = 0; i < from_size; ++i)
        to[j] += column[i] * from[i];
    }
  }

  void add_jvp(const real *dx, real *dy) const {
    if constexpr (has_jvp)
      call_jvp(every_argument(), std::make_index_sequence<std::tuple_size_v<variables>>(), dx, dy);
    else if constexpr (has_vjp)
      add_transposed([this](const real *u, real *v) { add_vjp(u, v); }, n, dx, m, dy);
  }

  void add_vjp(const real *dy, real *dx) const {
    if constexpr (has_vjp)
      call_vjp(every_argument(), dy, dx);
    else if constexpr (has_jvp)
      add_transposed([this](const real *u, real *v) { add_jvp(u, v); }, m, dy, n, dx);
  }

  point p;
  result value;
  std::size_t n, m;
};

} // namespace detail

/// A function object that calls `Rule::value(x...)`, and is differentiated by
///
///   Rule::jvp(x..., y, dx...)  which returns the tangent of the value y, and
///   Rule::vjp(x..., y, dy)     which returns the gradient by x, or a tuple of several.
///
/// Either may be left out, and then costs one call of the other for each real that it returns.
/// Integers and arguments passed as `constant` have no derivative.
template <class Rule> struct custom {
  static_assert(std::is_empty_v<Rule>,
                "a rule has only static functions; pass its data as arguments");

  template <class... Args> auto operator()(const Args &...args) const {
    using namespace detail;
    if constexpr (check_call<false, const rule_value<Rule>, decltype(detail::as_kept(args))...>())
      return custom_call<Rule, bare_t<decltype(detail::as_kept(args))>...>::run(
          detail::as_kept(args)...);
  }
};

} // namespace ligase

#endif

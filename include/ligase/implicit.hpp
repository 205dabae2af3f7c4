// `root` and `fixed_point`: values that are defined by an equation, and take their derivatives from
// it. The plugin's lib/Handlers/Implicit/ has the method.
#ifndef LIGASE_IMPLICIT_HPP
#define LIGASE_IMPLICIT_HPP

#include "convergence.h"
#include "equation.h"
#include "shape.hpp"
#include "sweep.hpp"

#include <limits>

namespace ligase {

/// Zero leaves each to Ligase.
struct convergence {
  /// For `root`, how far the solver's result may be from the root. For `fixed_point`, the change at
  /// which the steps end. Both are relative to the largest unknown.
  double tolerance = 0;
  long most_steps = 0;
};

namespace detail {

/// Stands for a linear solver where the user gives none.
struct own_solver {};

template <class X> constexpr bool check_unknowns() {
  static_assert(is_differentiable<X>, "the unknowns must be floating-point numbers, or a container "
                                      "of them, or have ligase::traits");
  if constexpr (is_differentiable<X>) {
    static_assert(sizeof(real_t<X>) <= sizeof(double),
                  "the unknowns of ligase::root and ligase::fixed_point are float or double");
    return sizeof(real_t<X>) <= sizeof(double);
  }
  return false;
}

template <class F, class X, class P> constexpr bool check_equation() {
  constexpr bool is_callable = is_detected<call_t, F, const X &, const P &>;
  static_assert(is_callable, "a residual or a step takes the unknowns and the parameters, by value "
                             "or by const reference");
  if constexpr (is_callable) {
    constexpr bool is_known = is_differentiable<call_t<F, const X &, const P &>>;
    static_assert(is_known, "a residual or a step returns as many reals as the unknowns have");
    return is_known;
  }
  return false;
}

inline void compare_counts(const char *caller, std::size_t returned, std::size_t unknowns) {
  if (returned != unknowns)
    fail(std::string(caller) + ": the function returns " + std::to_string(returned) +
         " reals for " + std::to_string(unknowns) + " unknowns");
}

/// `f(x, p) = 0`, or if `IsStep` then `x - f(x, p) = 0`, on flat arrays.
template <bool IsStep, class F, class X, class P, class Factor> struct equation {
  static constexpr const char *caller = IsStep ? "ligase::fixed_point" : "ligase::root";

  /// Sets `y = f(x, p)`. A plain function comes as `known`, where the plugin can see which it is.
  LIGASE_DETAIL_INLINE void call([[maybe_unused]] ligase_detail_function known, const double *x,
                                 double *y) const {
    const X at = detail::with_reals(shape, x);
    if constexpr (std::is_function_v<std::remove_pointer_t<F>>)
      store(reinterpret_cast<handle_t<F>>(known)(at, p), y);
    else
      store(f(at, p), y);
  }

  template <class Y> void store(const Y &returned, double *y) const {
    const auto &plain = detail::to_plain(returned);
    detail::call_inactive<compare_counts>(caller, detail::count_reals(plain), n);
    detail::write_reals(plain, y);
  }

  static LIGASE_DETAIL_INLINE void residual(ligase_detail_function known, const equation *e,
                                            const double *x, double *r) {
    e->call(known, x, r);
    for (std::size_t i = 0; IsStep && i < e->n; ++i)
      r[i] = x[i] - r[i];
  }

  static void product(ligase_detail_function known, void *e, const double *x, const double *dx,
                      double *r, double *dr) noexcept {
    detail::request<mode::forward>(residual, &ligase_detail_const, known, &ligase_detail_unmarked,
                                   e, x, dx, r, dr);
  }

  static void *record(ligase_detail_function known, void *e, const double *x, double *dx, double *r,
                      double *dr) noexcept {
    void *tape = nullptr;
    ligase_detail_record(reinterpret_cast<ligase_detail_function>(residual), &ligase_detail_tape,
                         &tape, &ligase_detail_const, known, &ligase_detail_unmarked, e,
                         &ligase_detail_not_overwritten, x, dx, r, dr);
    return tape;
  }

  F &f;
  const X &shape;
  const P &p;
  Factor &factor;
  std::size_t n;
};

/// What the user's `factor(x, p)` has returned, behind the runtime's interface.
template <class Equation> struct user_factors {
  using unknowns = bare_t<decltype(Equation::shape)>;

  static void *factor(void *data, const double *x) noexcept {
    const auto &e = *static_cast<const Equation *>(data);
    const unknowns at = detail::with_reals(e.shape, x);
    return new user_factors{at, e.factor(at, e.p)}; // NOLINT(bugprone-unhandled-exception-at-new)
  }

  static int solve(void *data, int is_transposed, std::size_t n, double *b) noexcept {
    auto &own = *static_cast<user_factors *>(data);
    detail::read_reals(own.given, b);
    const unknowns &given = own.given;
    const unknowns solved = is_transposed ? unknowns(own.factors.solve_transposed(given))
                                          : unknowns(own.factors.solve(given));
    if (detail::count_reals(solved) != n)
      return 1;
    detail::write_reals(solved, b);
    return 0;
  }

  static void release(void *data) noexcept { delete static_cast<user_factors *>(data); }

  unknowns given;
  bare_t<call_t<decltype(Equation::factor), const unknowns &, decltype(Equation::p)>> factors;
};

/// The solution that `e` has for its shape, with the derivatives that the equation gives it.
template <class Equation>
LIGASE_DETAIL_INLINE auto with_implicit_derivatives(ligase_detail_function known, Equation &e,
                                                    double tolerance) {
  using unknowns = bare_t<decltype(e.shape)>;
  const long order = __ligase_implicit_order();
  if (order == 0)
    return e.shape;
  auto x = detail::flatten<double>(e.shape), r = x;
  ligase_detail_equation described = {};
  described.caller = Equation::caller, described.n = e.n, described.tolerance = tolerance;
  described.x = x.data(), described.r = r.data(), described.f = known, described.data = &e;
  if constexpr (!std::is_same_v<bare_t<decltype(e.factor)>, own_solver>) {
    described.factor = user_factors<Equation>::factor;
    described.solve = user_factors<Equation>::solve;
    described.release = user_factors<Equation>::release;
  } else {
    described.product = detail::bind<Equation::product>(known);
    if constexpr (layout<unknowns>::size > ligase_detail_largest_direct)
      described.record = detail::bind<Equation::record>(known);
  }
  void *system = nullptr;
  LIGASE_DETAIL_ROLLED
  for (long step = 0; step < order; ++step) {
    Equation::residual(known, &e, x.data(), r.data());
    if (step == 0)
      system = __ligase_implicit_open(&described, 0);
    __ligase_implicit_solve(system, ligase_detail_derivative_only, e.n, r.data(), x.data());
  }
  __ligase_implicit_close(system);
  return detail::with_reals(e.shape, x.data());
}

template <class Solve, class P>
plain_t<call_t<Solve, const P &>> run_solver(Solve &solve, const P &p) {
  return detail::to_plain(solve(p));
}

template <class Equation> auto iterate(const Equation &e, convergence until) {
  using real = real_t<decltype(e.shape)>;
  ligase_detail_iteration progress = ligase_detail_begin_iteration(
      until.tolerance, until.most_steps, std::numeric_limits<real>::epsilon());
  auto x = detail::flatten<double>(e.shape), next = x;
  do {
    x = next;
    e.call(detail::as_plain_function(e.f), x.data(), next.data());
  } while (ligase_detail_goes_on(&progress, e.n, x.data(), next.data()));
  if (!progress.has_converged)
    fail<std::runtime_error>("ligase::fixed_point: the iteration has not converged after " +
                             std::to_string(progress.steps) + " steps");
  return detail::with_reals(e.shape, next.data());
}

} // namespace detail

/// Returns `solve(p)`, with the derivatives of the x for which `residual(x, p)` is zero. `solve` is
/// not differentiated.
///
/// `factor(x, p)`, if given, returns an object that owns what it needs to `solve(b)` and
/// `solve_transposed(b)` by the residual's Jacobian by x.
template <class Residual, class Solve, class P, class Factor = detail::own_solver>
[[nodiscard]] LIGASE_DETAIL_INLINE auto root(Residual &&residual, Solve &&solve, const P &p,
                                             convergence within = {}, Factor &&factor = {}) {
  using namespace detail;
  constexpr bool is_callable = is_detected<call_t, Solve, const P &>;
  static_assert(is_callable, "ligase::root calls solve(p), which returns the unknowns");
  if constexpr (is_callable) {
    if constexpr (check_unknowns<call_t<Solve, const P &>>()) {
      using unknowns = plain_t<call_t<Solve, const P &>>;
      if constexpr (check_equation<Residual, unknowns, P>()) {
        const unknowns x = call_inactive<run_solver<std::remove_reference_t<Solve>, P>>(solve, p);
        equation<false, std::remove_reference_t<Residual>, unknowns, P,
                 std::remove_reference_t<Factor>>
            e = {residual, x, p, factor, detail::count_reals(x)};
        const double usual = sizeof(real_t<unknowns>) < sizeof(double)
                                 ? 100 * LIGASE_DETAIL_ROOT_TOLERANCE
                                 : LIGASE_DETAIL_ROOT_TOLERANCE;
        return detail::with_implicit_derivatives(detail::as_plain_function(residual), e,
                                                 within.tolerance > 0 ? within.tolerance : usual);
      }
    }
  }
}

/// Repeats `x = step(x, p)` from `start` until x no longer changes, and returns it with the
/// derivatives of that fixed point. It throws `std::runtime_error` if there is no end.
///
/// `factor` is as for `root`, with the residual `x - step(x, p)`.
template <class Step, class Start, class P, class Factor = detail::own_solver>
[[nodiscard]] LIGASE_DETAIL_INLINE auto fixed_point(Step &&step, const Start &start, const P &p,
                                                    convergence until = {}, Factor &&factor = {}) {
  using namespace detail;
  if constexpr (check_unknowns<Start>()) {
    using unknowns = plain_t<Start>;
    if constexpr (check_equation<Step, unknowns, P>()) {
      using fixed = equation<true, std::remove_reference_t<Step>, unknowns, P,
                             std::remove_reference_t<Factor>>;
      const unknowns &first = detail::to_plain(start);
      const std::size_t n = detail::count_reals(first);
      const unknowns x = call_inactive<iterate<fixed>>(fixed{step, first, p, factor, n}, until);
      fixed e = {step, x, p, factor, n};
      return detail::with_implicit_derivatives(detail::as_plain_function(step), e,
                                               std::numeric_limits<double>::infinity());
    }
  }
}

} // namespace ligase

#endif

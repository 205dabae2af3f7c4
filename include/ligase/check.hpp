// `check_gradient`: a gradient against finite differences.
#ifndef LIGASE_CHECK_HPP
#define LIGASE_CHECK_HPP

#include "gradient.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ligase {

/// The entry at which a gradient agrees worst with differences.
struct gradient_check {
  /// The position of its argument, from 0, and the way to it from there, such as ".mass[2]".
  std::size_t argument = 0;
  std::string entry;
  double derivative = 0, difference = 0;
  /// The relative gap between the two, which is NaN if either is not finite, and the largest that
  /// passes.
  double error = 0, tolerance = 0;
  /// The place of the last test for equality that the gradient could not see past, if there was
  /// one.
  std::string shortcut;

  explicit operator bool() const { return error <= tolerance; }

  std::string message() const {
    char numbers[160];
    std::snprintf(numbers, sizeof numbers,
                  "it is %.9g, and differences give %.9g (error %.1e, allowed %.1e)", derivative,
                  difference, error, tolerance);
    return std::string(*this ? "the gradient agrees, and is worst" : "the gradient is wrong") +
           " at argument " + std::to_string(argument + 1) + entry + ": " + numbers +
           (shortcut.empty() ? "" : "; " + shortcut);
  }
};

namespace detail {

template <class Real> struct slope_estimate {
  Real slope = std::numeric_limits<Real>::quiet_NaN();
  /// How far truncation and rounding may each have moved it.
  Real truncation = std::numeric_limits<Real>::infinity(), rounding = 0;
  /// How much the slope changes over the step. It sets the scale where the slope itself is zero.
  Real bend = 0;

  Real doubt() const { return truncation + rounding; }
};

/// Central differences of fourth order. The step shrinks until rounding outweighs truncation, so
/// that a small argument, a fast oscillation or the edge of the domain does not spoil them.
template <class Real, class Along>
slope_estimate<Real> estimate_slope(Along f, Real x, Real value, Real epsilon) {
  // With a simple ratio, both steps could be nearly whole periods of a wave.
  constexpr Real ratio = Real(103) / 64;
  slope_estimate<Real> best;
  // A power of two keeps x + step exact.
  const Real longest = std::exp2(
      std::round(std::log2(std::pow(epsilon, Real(0.2)) * std::max<Real>(std::abs(x), 1))));
  for (int round = 0; round < 40; ++round) {
    const Real step = std::ldexp(longest, -2 * round);
    if (step <= 8 * epsilon * std::abs(x))
      break;
    const Real ahead = f(x + step), behind = f(x - step);
    const Real far_ahead = f(x + ratio * step), far_behind = f(x - ratio * step);
    const Real near = (ahead - behind) / (2 * step),
               far = (far_ahead - far_behind) / (2 * ratio * step);
    slope_estimate<Real> next;
    next.slope = near + (near - far) / (ratio * ratio - 1);
    next.truncation = std::abs(next.slope - near);
    next.rounding = 4 * epsilon * std::max(std::abs(ahead), std::abs(behind)) / step;
    next.bend = std::abs((ahead - value) - (value - behind)) / step;
    if (!std::isfinite(next.doubt()))
      continue;
    // A smooth function's estimate gets worse only through noise.
    const bool is_better = next.doubt() < best.doubt();
    if (!is_better && best.doubt() < std::max(std::abs(best.slope), best.bend) / 100)
      break;
    best = next;
    if (next.truncation <= next.rounding)
      break;
  }
  return best;
}

template <class Function>
gradient_check compare_with_differences(typename Function::handle f,
                                        const typename Function::point &p,
                                        const typename Function::point::gradient &gradient) {
  using real = std::common_type_t<double, typename Function::real>;
  auto x = detail::flatten<typename Function::real>(p.at);
  const auto derivatives = detail::flatten<real>(gradient);
  real epsilon = std::numeric_limits<typename Function::result>::epsilon();
  detail::for_each_real(p.at, [&](const auto &entry) {
    epsilon = std::max<real>(epsilon, std::numeric_limits<bare_t<decltype(entry)>>::epsilon());
  });

  gradient_check worst;
  worst.tolerance = static_cast<double>(std::cbrt(epsilon));
  std::size_t worst_index = 0;
  const real value = Function::call(f, p, x.data());
  for (std::size_t i = 0; i < x.size() && !std::isnan(worst.error); ++i) {
    const auto at = x[i];
    const auto along = [&](real moved) -> real {
      x[i] = static_cast<typename Function::real>(moved);
      return Function::call(f, p, x.data());
    };
    const slope_estimate<real> found = detail::estimate_slope<real>(along, at, value, epsilon);
    x[i] = at;
    const real gap = std::abs(derivatives[i] - found.slope);
    const real scale = std::max({std::abs(derivatives[i]), std::abs(found.slope), found.bend,
                                 found.rounding / worst.tolerance});
    const auto error = static_cast<double>(gap == 0 ? 0 : gap / scale);
    if (i == 0 || !(error <= worst.error)) {
      worst.error = error;
      worst.derivative = static_cast<double>(derivatives[i]);
      worst.difference = static_cast<double>(found.slope);
      worst_index = i;
    }
  }

  std::size_t first = 0, variable = 0;
  layout<typename Function::variables>::for_each(p.at, [&](const auto &each) {
    const std::size_t count = detail::count_reals(each);
    if (first <= worst_index && worst_index < first + count) {
      worst.argument = p.positions[variable];
      worst.entry = detail::path_to(each, worst_index - first);
    }
    first += count;
    ++variable;
  });
  return worst;
}

} // namespace detail

/// Compares each entry of `gradient(f, args...)` with differences, and returns the worst.
template <class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto check_gradient(F &&f, const Args &...args) {
  if constexpr (detail::check_call<true, F, Args...>()) {
    using function = detail::function_of<std::remove_reference_t<F>, Args...>;
    const typename function::point p(std::in_place, args...);
    __ligase_last_shortcut();
    const auto gradient = ligase::gradient(f, args...);
    const char *shortcut = __ligase_last_shortcut();
    gradient_check found =
        detail::compare_with_differences<function>(detail::handle_of(f), p, gradient);
    found.shortcut = shortcut ? shortcut : "";
    return found;
  }
}

} // namespace ligase

#endif

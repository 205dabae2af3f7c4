// `jacobian`.
#ifndef LIGASE_JACOBIAN_HPP
#define LIGASE_JACOBIAN_HPP

#include "matrix.hpp"
#include "point.hpp"

#include <algorithm>

namespace ligase {

/// Leaves it to Ligase how many rows or columns one sweep gives.
inline constexpr std::size_t automatic_width = detail::dynamic;

namespace detail {

template <std::size_t Width> constexpr bool check_width() {
  constexpr bool fits = Width == automatic_width || (Width >= 1 && Width <= 1024);
  static_assert(fits, "a width is from 1 to 1024");
  return fits;
}

/// The width for the reals of a `T`. If their number is known, it leaves the fewest lanes idle.
template <std::size_t Width, class T> constexpr std::size_t width_for() {
  constexpr std::size_t lines = layout<T>::size, widest = 8;
  if (Width != automatic_width)
    return Width;
  if (lines == dynamic)
    return widest / 2;
  const std::size_t sweeps = (lines + widest - 1) / widest;
  return sweeps == 0 ? 1 : (lines + sweeps - 1) / sweeps;
}

/// Forward mode gives columns, and reverse mode rows.
template <mode Mode, std::size_t Width, class Function, class Real>
LIGASE_DETAIL_INLINE void
fill_jacobian(typename Function::handle f, const typename Function::point &p, const Real *x,
              const typename Function::result &value, matrix<Real> &jacobian) {
  constexpr bool is_forward = Mode == mode::forward;
  constexpr std::size_t width =
      width_for<Width, std::conditional_t<is_forward, typename Function::variables,
                                          typename Function::result>>();
  const std::size_t m = jacobian.rows(), n = jacobian.cols();
  const std::size_t lines = is_forward ? n : m, length = is_forward ? m : n;
  std::vector<Real> y(m), dx(width * n), dy(width * m);
  std::vector<Real> &seeds = is_forward ? dx : dy, &found = is_forward ? dy : dx;
  result_shape<typename Function::result> shape;
  LIGASE_DETAIL_ROLLED
  for (std::size_t first = 0; first < lines; first += width) {
    const std::size_t lanes = std::min(width, lines - first);
    std::fill(seeds.begin(), seeds.end(), Real(0));
    std::fill(found.begin(), found.end(), Real(0));
    for (std::size_t lane = 0; lane < lanes; ++lane)
      seeds[lane * lines + first + lane] = 1;
    detail::sweep_arrays<Mode, Function, width>(f, p, shape, {n, x, dx.data()},
                                                {m, y.data(), dy.data()});
    detail::require_same_shape("ligase::jacobian", "the function's value", shape.get(),
                               "that of an earlier call", value);
    for (std::size_t lane = 0; lane < lanes; ++lane)
      for (std::size_t k = 0; k < length; ++k)
        (is_forward ? jacobian(k, first + lane) : jacobian(first + lane, k)) =
            found[lane * length + k];
  }
}

} // namespace detail

/// A matrix with a row for each real of the value of `f`, and a column for each real of the
/// arguments. Each sweep gives `Width` columns or rows. By default it takes the mode that has fewer
/// to find, and so compiles both.
template <mode Mode = mode::automatic, std::size_t Width = automatic_width, class F, class... Args>
[[nodiscard]] LIGASE_DETAIL_INLINE auto jacobian(F &&f, Args &&...args) {
  using namespace detail;
  if constexpr (check_call<false, F, Args...>() && check_width<Width>()) {
    using function = function_of<std::remove_reference_t<F>, bare_t<Args>...>;
    using real = typename function::real;
    const auto handle = detail::handle_of(f);
    const typename function::point p(std::in_place, std::forward<Args>(args)...);
    const auto x = detail::flatten<real>(p.at);
    const auto value = function::call(handle, p, x.data());
    matrix<real> result(detail::count_reals(value), x.size());
    if constexpr (Mode != mode::automatic)
      detail::fill_jacobian<Mode, Width, function>(handle, p, x.data(), value, result);
    else if (result.cols() <= result.rows())
      detail::fill_jacobian<mode::forward, Width, function>(handle, p, x.data(), value, result);
    else
      detail::fill_jacobian<mode::reverse, Width, function>(handle, p, x.data(), value, result);
    return result;
  }
}

} // namespace ligase

#endif

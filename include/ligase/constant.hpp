// `ignore_derivatives`: a number as a constant.
#ifndef LIGASE_CONSTANT_HPP
#define LIGASE_CONSTANT_HPP

#include "support.hpp"

namespace ligase {
namespace detail {

template <class Number> Number identity(Number x) { return x; }

} // namespace detail

/// Returns `x`, a real or a complex number, without its derivative. A test of that for equality
/// causes no note.
template <class Number> [[nodiscard]] Number ignore_derivatives(Number x) {
  return detail::call_inactive<detail::identity<Number>>(x);
}

} // namespace ligase

#endif

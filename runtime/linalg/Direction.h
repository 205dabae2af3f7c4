// Linear algorithms that are written once and run in both modes.
//
//   Do(step::addProduct(Y, -1, M, X), step::solve(Y, U));
//
// runs its steps in order in forward mode, and their transposes backwards in reverse
// mode. A step is one of those in Steps.h, or a lambda that runs steps of its own. Its
// coefficients are values, so they may be computed in any order.
#ifndef LIGASE_RUNTIME_LINALG_DIRECTION_H
#define LIGASE_RUNTIME_LINALG_DIRECTION_H

#include "linalg/View.h"

namespace ligase::rt {

template <bool Transposed> struct Direction {
  static constexpr bool IsReverse = Transposed;

  Context &Ctx;

  template <class First, class... Rest>
  LIGASE_INLINE void operator()(const First &Head, const Rest &...Tail) const {
    if constexpr (IsReverse && sizeof...(Rest) > 0)
      (*this)(Tail...);
    if constexpr (requires { Head(); })
      Head();
    else
      Head(*this);
    if constexpr (!IsReverse && sizeof...(Rest) > 0)
      (*this)(Tail...);
  }

  /// Calls `Body` on each index of a range.
  template <class Function> LIGASE_INLINE void each(Range Over, const Function &Body) const {
    for (Index Done = 0; Done < Over.size(); ++Done)
      Body(IsReverse ? Over.End - 1 - Done : Over.Begin + Done);
  }
};

namespace step {

/// `T`, where an argument should convert to it and not decide it.
template <class T> using Same = decltype(T());

/// Calls `Body` on each index of a range.
template <class Function> LIGASE_INLINE auto each(Range Over, Function Body) {
  return [=](auto Do) { Do.each(Over, Body); };
}

/// `Step`, if `Condition` holds.
template <class Step> LIGASE_INLINE auto when(bool Condition, Step Then) {
  return [=](auto Do) {
    if (Condition)
      Do(Then);
  };
}

} // namespace step

} // namespace ligase::rt

#endif

// Condition estimates, which have no derivative of any order.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_ESTIMATES_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_ESTIMATES_H

#include "linalg/Direction.h"

namespace ligase::rt {

namespace detail {

/// Adds zero to `To`, as a function of `From` that has no derivative: the estimate for a matrix of
/// order 1 is always 1. Unrelated weights keep the seeds of `To` from cancelling.
template <class T> LIGASE_OUTLINE void addUndefinedZero(const View<T> &To, const View<T> &From) {
  using R = RealOf<T>;
  R Matrix = 1, Space[4] = {};
  Index Integer = 0, Info = 0;
  forEachStored(From, [&](T Entry) { Matrix += realPart(Entry) + imaginaryPart(Entry); });
  library::trcon('1', 'U', 'N', 1, &Matrix, 1, Space, Space + 1, &Integer, &Info);
  R Count = 0;
  forEachStored(To, [&](T &Entry) {
    Entry += T((Space[0] - 1) / __builtin_elementwise_sqrt(++Count + R(0.3)));
    if constexpr (IsComplex<T>)
      Entry.Im += (Space[0] - 1) / __builtin_elementwise_sqrt(++Count + R(0.3));
  });
}

} // namespace detail

/// The estimate Y has no derivative by X.
template <class Way, class T> void estimate(Way Do, const View<T> &Y, const View<T> &X) {
  const View<T> &From = Way::IsReverse ? Y : X, &To = Way::IsReverse ? X : Y;
  // An outer reverse sweep cannot tell a constant zero from a value that passes through zero.
  if (X.Data && seemsZero(From) && !isZero(From))
    return detail::addUndefinedZero(To, From);
  taint(Do, Y, X);
}

} // namespace ligase::rt

#endif

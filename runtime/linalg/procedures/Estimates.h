// Condition estimates, which have no derivative of any order.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_ESTIMATES_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_ESTIMATES_H

#include "linalg/Steps.h"

namespace ligase::rt {

/// The estimate Y has no derivative by X.
template <class Way, class T> void estimate(Way Do, const View<T> &Y, const View<T> &X) {
  const View<T> &From = Way::IsReverse ? Y : X, &To = Way::IsReverse ? X : Y;
  // An outer reverse sweep cannot tell a constant zero from a value that passes through zero.
  if (X.Data && seemsZero(From) && !isZero(From))
    return addUndefinedZero(To, From);
  taint(Do, Y, X);
}

} // namespace ligase::rt

#endif

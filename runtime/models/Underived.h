// Values for the models of libraries whose derivative is zero, or does not exist.
#ifndef LIGASE_RUNTIME_MODELS_UNDERIVED_H
#define LIGASE_RUNTIME_MODELS_UNDERIVED_H

#include "Model.h"
#include "linalg/Number.h"

#include <limits>

namespace ligase::rt {

template <class R> Complex<R> withValue(Complex<R> X, Complex<R> Value) {
  return {withValue(X.Re, Value.Re), withValue(X.Im, Value.Im)};
}

/// `X` without its derivative. The optimiser learns nothing of `X` from a test of this.
template <class T> LIGASE_INLINE T frozen(T X) { return withValue(T(0), X); }

/// Zero, as a function of `X` that has no derivative. It has one where `X` stands still.
template <class R> LIGASE_INLINE R undefinedZero(R X) {
  if (isJust(withValue(X, R(0)), 0))
    return 0;
  return withValue(X / frozen(std::numeric_limits<R>::quiet_NaN()), R(0));
}

template <class R> LIGASE_INLINE Complex<R> undefinedZero(Complex<R> X) {
  const R Zero = undefinedZero(X.Re) + undefinedZero(X.Im);
  return {Zero, Zero};
}

/// Makes the adjoint of `X` NaN, whatever the seeds are. It does nothing in forward mode.
template <class R> LIGASE_INLINE void spoilAdjoint(R X) {
  [[maybe_unused]] const volatile R Lost = X * frozen(std::numeric_limits<R>::quiet_NaN());
}

/// An entry of a zero vector that was to get the length 1. A seed of 0 does not show that it goes
/// unused: a rotation by the vector's length about its direction has none, and has a derivative.
template <class T> LIGASE_INLINE T lostComponent(T X) {
  spoilAdjoint(realPart(X)), spoilAdjoint(imaginaryPart(X));
  return withValue(undefinedZero(X), X);
}

} // namespace ligase::rt

#endif

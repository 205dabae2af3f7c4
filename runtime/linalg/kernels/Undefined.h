// The kernels that say that something has no derivative, to this level and to any outer one.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_UNDEFINED_H
#define LIGASE_RUNTIME_LINALG_KERNELS_UNDEFINED_H

#include "linalg/kernels/Entrywise.h"

namespace ligase::rt {

template <class T> LIGASE_OUTLINE void makeNotANumber(const View<T> &X) {
  forEachStored(X, [](T &Entry) { Entry = spoilt(Entry); });
}

/// Makes each NaN in `X` a function of `Value`. An outer derivative would otherwise take one that
/// stands for "no derivative" for a constant, and give it the derivative zero.
template <class T> LIGASE_OUTLINE void tieNotANumbers(const View<T> &X, T Value) {
  forEachStored(X, [Value](T &Entry) {
    if (__builtin_isnan(realPart(Entry)))
      Entry = spoilt(Entry + Value);
  });
}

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

} // namespace ligase::rt

#endif

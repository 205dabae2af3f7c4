// When the factors of eigenvectors begin to jitter, and how an array does. lib/Emit/Jitter.h says
// why.
#ifndef LIGASE_RUNTIME_LINALG_JITTER_H
#define LIGASE_RUNTIME_LINALG_JITTER_H

#include "linalg/kernels/Entrywise.h"

namespace ligase::rt {

/// Whether two of these values, or one of them and zero, share half their digits. That is so
/// wherever a rule takes some for repeated. `Imaginary` may be empty.
template <class T>
LIGASE_OUTLINE bool hasCloseValues(const View<T> &Values, const View<T> &Imaginary = {}) {
  const auto Distance = [&](Index I, Index J) {
    const auto Along = [&](const View<T> &X) {
      return X.isEmpty() ? 0 : magnitude(X.get(I, 0) - (J < 0 ? T(0) : X.get(J, 0)));
    };
    return Along(Values) + Along(Imaginary);
  };
  RealOf<T> Largest = 0;
  for (Index I = 0; I < Values.Rows; ++I)
    Largest = greatest(Largest, Distance(I, -1));
  const RealOf<T> Close = __builtin_elementwise_sqrt(Epsilon<T>) * Largest;
  for (Index I = 0; I < Values.Rows; ++I)
    for (Index J = -1; J < I; ++J)
      if (Distance(I, J) <= Close)
        return true;
  return false;
}

/// Changes each entry by a rounding error, and leaves none zero. The errors differ from one array
/// to the next, so that the terms of two calls do not cancel.
template <class T> LIGASE_OUTLINE void jitterEntries(Context &Ctx, const View<T> &X) {
  using R = RealOf<T>;
  const R Trace = R(__ligase_trace_of_jitter(&Ctx, sizeof(R) == sizeof(float)));
  const Index Turn = __atomic_fetch_add(&Ctx.root().JitteredArrays, 1, __ATOMIC_RELAXED);
  const R Ratio = 1 + R(unitsOfJitter(Turn)) * Epsilon<T>, Tiny = Trace * R(shareOfTrace(Turn));
  forEachStored(X, [=](T &Entry) { Entry = Entry * T(Ratio) + T(Entry == T(0) ? Tiny : 0); });
}

} // namespace ligase::rt

#endif

// Steps on single entries, from which the kernels that run in both modes are built.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_ENTRY_H
#define LIGASE_RUNTIME_LINALG_KERNELS_ENTRY_H

#include "linalg/Direction.h"

namespace ligase::rt {

namespace entry {

/// y += a x, or y += a conj(x).
template <class T> LIGASE_INLINE auto add(T &Y, step::Same<T> A, T &X, bool Conjugate = false) {
  return [&Y, A, &X, Conjugate](auto Do) LIGASE_INLINE_LAMBDA {
    if constexpr (Do.IsReverse)
      X += Conjugate ? A * conj(Y) : conj(A) * Y;
    else
      Y += A * conjIf(Conjugate, X);
  };
}

template <class T> LIGASE_INLINE auto scale(T &X, step::Same<T> A) {
  return [&X, A](auto Do) LIGASE_INLINE_LAMBDA { X = conjIf(Do.IsReverse, A) * X; };
}

template <class T> LIGASE_INLINE auto exchange(T &X, T &Y) {
  return [&X, &Y] {
    const T Old = X;
    X = Y, Y = Old;
  };
}

} // namespace entry

} // namespace ligase::rt

#endif

// Linear algorithms that are written once and run in both modes.
//
//   Do(step::addProduct(Y, -1, M, X), step::solve(Y, U));
//
// runs its steps in order in forward mode, and their transposes backwards in reverse
// mode. A step is one of those below, or a lambda that runs steps of its own. Its
// coefficients are values, so they may be computed in any order.
#ifndef LIGASE_RUNTIME_LINALG_DIRECTION_H
#define LIGASE_RUNTIME_LINALG_DIRECTION_H

#include "linalg/Subviews.h"
#include "linalg/kernels/Hermitian.h"
#include "linalg/kernels/Triangular.h"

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

  /// The same on single entries: y += a x, or y += a conj(x).
  template <class T> LIGASE_INLINE void add(T &Y, T A, T &X, bool Conjugate = false) const {
    if constexpr (IsReverse)
      X += Conjugate ? A * conj(Y) : conj(A) * Y;
    else
      Y += A * conjIf(Conjugate, X);
  }
};

namespace step {

/// `T`, where an argument should convert to it and not decide it.
template <class T> using Same = decltype(T());

// Steps on single entries.

/// y += a x, or y += a conj(x).
template <class T> LIGASE_INLINE auto add(T &Y, Same<T> A, T &X, bool Conjugate = false) {
  return [&Y, A, &X, Conjugate](auto Do) { Do.add(Y, A, X, Conjugate); };
}

template <class T> LIGASE_INLINE auto scale(T &X, Same<T> A) {
  return [&X, A](auto Do) { X = conjIf(Do.IsReverse, A) * X; };
}

template <class T> LIGASE_INLINE auto exchange(T &X, T &Y) {
  return [&X, &Y] {
    const T Old = X;
    X = Y, Y = Old;
  };
}

// Steps on views.

/// Y += a X.
template <class T> auto addMatrix(View<T> Y, Same<T> A, View<T> X) {
  return [=](auto Do) { Do.IsReverse ? rt::add(X, conj(A), Y) : rt::add(Y, A, X); };
}

/// Y += a M X.
template <class T> auto addProduct(View<T> Y, Same<T> A, View<T> M, View<T> X) {
  return [=](auto Do) {
    if constexpr (Do.IsReverse)
      rt::addProduct(Do.Ctx, X, conj(A), M.adjoint(), Y);
    else
      rt::addProduct(Do.Ctx, Y, A, M, X);
  };
}

/// Y += a X M.
template <class T> auto addProductOnRight(View<T> Y, Same<T> A, View<T> X, View<T> M) {
  return addProduct(Y.transposed(), A, M.transposed(), X.transposed());
}

/// Y += a (X M^H + M X^H), for a lower triangle Y and a real a.
template <class T> auto addProductAndAdjoint(View<T> Y, Same<T> A, View<T> X, View<T> M) {
  return [=](auto Do) {
    if constexpr (Do.IsReverse)
      addSymmetrizedProduct(Do.Ctx, X, A, Y, M);
    else
      rt::addProductAndAdjoint(Do.Ctx, Y, A, X, M);
  };
}

/// X := inv(M) X.
template <class T> auto solve(View<T> X, View<T> M) {
  return [=](auto Do) { rt::solve(Do.Ctx, X, M.turned(Do.IsReverse, Do.IsReverse)); };
}

/// X := M X, for a triangular M.
template <class T> auto multiply(View<T> X, View<T> M) {
  return [=](auto Do) { rt::multiply(Do.Ctx, X, M.turned(Do.IsReverse, Do.IsReverse)); };
}

/// X := X inv(M).
template <class T> auto solveOnRight(View<T> X, View<T> M) {
  return solve(X.transposed(), M.transposed());
}

template <class T> auto clear(View<T> X) {
  return [=] { rt::clear(X); };
}

/// Y has no derivative by X.
template <class T> auto taint(View<T> Y, View<T> X) {
  return [=](auto Do) {
    if (X.Data && !seemsZero(Do.IsReverse ? Y : X))
      makeNotANumber(Do.IsReverse ? X : Y);
  };
}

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

// The linear maps and procedures of Formula.td.

template <class Way, class T> void taint(Way Do, const View<T> &Y, const View<T> &X) {
  Do(step::taint(Y, X));
}

template <class Way, class T> void divide(Way, const View<T> &Divisor, const View<T> &X) {
  const T By = conjIf(Way::IsReverse != X.isConjugated(), Divisor.get(0, 0));
  forEachStored(X, [By](T &Entry) { Entry = isJust(Entry, 0) ? Entry : Entry / By; });
}

template <class Way, class T> void undefine(Way, const View<T> &X) {
  if (!seemsZero(X))
    makeNotANumber(X);
}

template <class Way, class T> void abandon(Way Do, const View<T> &Y, const View<T> &X) {
  Do(step::taint(Y, X), [&] { undefine(Do, Y); });
}

template <class Way, class T> void keepRealPart(Way, const View<T> &X) {
  if constexpr (IsComplex<T>)
    forEachStored(X, [](T &Entry) { Entry.Im = 0; });
}

template <class Way, class T> void dropImaginaryDiagonal(Way, const View<T> &X) {
  if constexpr (IsComplex<T>)
    for (Index I = 0; I < least(X.Rows, X.Cols); ++I)
      X.rawDiagonal(I).Im = 0;
}

template <class Way, class T> void halfLower(Way, const View<T> &X) {
  clear(X.half(Part::Upper, Diagonal::Zero));
  scale(X.diagonalVector(), T(0.5));
}

} // namespace ligase::rt

#endif

// The steps that procedures are written in, each a kernel paired with its transpose.
//
// A procedure changes a view only through these and the kernels. It reads an entry, by `get`, only
// for a coefficient or a decision. test/inspect/layers.test checks that it takes no entry's
// address.
#ifndef LIGASE_RUNTIME_LINALG_STEPS_H
#define LIGASE_RUNTIME_LINALG_STEPS_H

#include "linalg/Direction.h"
#include "linalg/Subviews.h"
#include "linalg/kernels/Exchanges.h"
#include "linalg/kernels/Hermitian.h"
#include "linalg/kernels/Triangular.h"
#include "linalg/kernels/Undefined.h"

namespace ligase::rt {

namespace step {

/// Y += a X.
template <class T> auto addMatrix(View<T> Y, Same<T> A, View<T> X) {
  return [=](auto Do) { Do.IsReverse ? rt::add(X, conj(A), Y) : rt::add(Y, A, X); };
}

/// Y(i, j) += Factor(i, j) X(i, j), for general views.
template <class T, class Function>
LIGASE_INLINE auto addEach(View<T> Y, Function Factor, View<T> X) {
  return [=](auto Do) {
    const View<T> From = Do.IsReverse ? Y : X;
    update(Do.IsReverse ? X : Y, [&](Index I, Index J, T Old) {
      return Old + conjIf(Do.IsReverse, T(Factor(I, J))) * From.get(I, J);
    });
  };
}

/// X(i, j) := Factor(i, j) X(i, j), for a general view.
template <class T, class Function> LIGASE_INLINE auto scaleEach(View<T> X, Function Factor) {
  return [=](auto Do) {
    update(X, [&](Index I, Index J, T Old) { return conjIf(Do.IsReverse, T(Factor(I, J))) * Old; });
  };
}

/// y += a x, for views of one entry.
template <class T> LIGASE_INLINE auto addScalar(View<T> Y, Same<T> A, View<T> X) {
  return [=](auto Do) LIGASE_INLINE_LAMBDA {
    const View<T> &To = Do.IsReverse ? X : Y, &From = Do.IsReverse ? Y : X;
    put(To, 0, 0, To.get(0, 0) + conjIf(Do.IsReverse, A) * From.get(0, 0));
  };
}

template <class T> LIGASE_INLINE auto scaleScalar(View<T> X, Same<T> A) {
  return [=](auto Do) LIGASE_INLINE_LAMBDA { put(X, 0, 0, conjIf(Do.IsReverse, A) * X.get(0, 0)); };
}

template <class T> LIGASE_INLINE auto exchangeScalars(View<T> X, View<T> Y) {
  return [=]() LIGASE_INLINE_LAMBDA {
    const T Old = X.get(0, 0);
    put(X, 0, 0, Y.get(0, 0)), put(Y, 0, 0, Old);
  };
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

} // namespace step

// The linear maps and procedures of Formula.td.

template <class Way, class T> void taint(Way Do, const View<T> &Y, const View<T> &X) {
  Do(step::taint(Y, X));
}

template <class Way, class T> void divide(Way, const View<T> &Divisor, const View<T> &X) {
  divideEntries(X, conjIf(Way::IsReverse, Divisor.get(0, 0)));
}

template <class Way, class T> void undefine(Way, const View<T> &X) {
  if (!seemsZero(X))
    makeNotANumber(X);
}

template <class Way, class T> void abandon(Way Do, const View<T> &Y, const View<T> &X) {
  Do(step::taint(Y, X), [&] { undefine(Do, Y); });
}

template <class Way, class T> void keepRealPart(Way, const View<T> &X) { clearImaginaryParts(X); }

template <class Way, class T> void dropImaginaryDiagonal(Way, const View<T> &X) {
  clearImaginaryDiagonal(X);
}

template <class Way, class T> void halfLower(Way, const View<T> &X) {
  clear(X.half(Part::Upper, Diagonal::Zero));
  scale(X.diagonalVector(), T(0.5));
}

template <class Way, class T> void permute(Way, const Pivots &P, const View<T> &X) {
  exchangeRows(P, Way::IsReverse, X);
}

template <class Way, class T> void unpermute(Way, const Pivots &P, const View<T> &X) {
  exchangeRows(P, !Way::IsReverse, X);
}

template <class T> View<T> permuted(Scratch &Room, const Pivots &P, const View<T> &X) {
  const View<T> Result = expanded(Room, X);
  exchangeRows(P, false, Result);
  return Result;
}

} // namespace ligase::rt

#endif

// Least squares with pivoted columns, and with constraints.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_CONSTRAINED_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_CONSTRAINED_H

#include "linalg/procedures/Householder.h"

namespace ligase::rt {

namespace detail {

/// The R of a tall matrix, which is overwritten.
template <class T> View<T> triangleOf(Scratch &Room, const View<T> &Tall) {
  if (!Tall.isEmpty()) {
    const View<T> Work = Room.uninitialized<T>(Tall.Cols, 65);
    Index Info = 0;
    library::geqrf(Tall.Rows, Tall.Cols, Tall.Data, Tall.ColStep, Work.Data,
                   Work.columns({1, 65}).Data, 64 * Tall.Cols, &Info);
  }
  return subviews::upper(Tall.rows({0, Tall.Cols}));
}

} // namespace detail

/// Column j of `X` becomes the one that `Order` names at j.
template <class Way, class T>
LIGASE_OUTLINE void orderColumns(Way Do, const Pivots &Order, const View<T> &X) {
  if (X.isEmpty())
    return;
  Scratch Room(Do.Ctx);
  const View<T> Old = Room.zeros<T>(X.Rows, X.Cols);
  Do(step::addMatrix(Old, 1, X), step::clear(X), step::each({0, X.Cols}, [&](Index J) {
       Do(step::addMatrix(X.columns({J, J + 1}), 1, Old.columns({Order[J], Order[J] + 1})));
     }));
}

/// The tangent of the `X` that makes r = c - A x least, where B x = d. With multipliers l it has
/// A^H r + B^H l = 0. A stacked on B has full rank, and its triangle R takes both equations to
///
///   R dx = y + W v,   W^H R dx = dd - dB x,
///
/// where W = inv(R)^H B^H and R^H y = dA^H r + A^H (dc - dA x) + dB^H l.
template <class Way, class T>
LIGASE_OUTLINE void constrainedSolution(Way Do, const View<T> &A, const View<T> &B,
                                        const View<T> &C, const View<T> &X, const View<T> &DA,
                                        const View<T> &DB, const View<T> &DC, const View<T> &DD,
                                        const View<T> &DX) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const Index M = A.Rows, P = B.Rows;
  const RealOf<T> OfA = largestMagnitude(A), OfB = largestMagnitude(B);
  const View<T> Stacked = Room.zeros<T>(M + P, A.Cols), Residual = expanded(Room, C);
  rt::add(Stacked.rows({0, M}), T(1), A);
  rt::add(Stacked.rows({M, M + P}), T(OfA > 0 && OfB > 0 ? OfA / OfB : 1), B);
  rt::addProduct(Do.Ctx, Residual, T(-1), A, X);
  const View<T> R = detail::triangleOf(Room, Stacked), W = solved(Room, R.adjoint(), B.adjoint());
  const View<T> S = detail::triangleOf(Room, expanded(Room, W));
  const View<T> Slope = solved(Room, R.adjoint(), product(Room, A.adjoint(), Residual));
  const View<T> MinusL =
      solved(Room, S, solved(Room, S.adjoint(), product(Room, W.adjoint(), Slope)));
  const View<T> Long = Room.zeros<T>(M, 1), V = Room.zeros<T>(P, 1);
  Do(step::clear(DX), addMatrix(Long, 1, DC), addProductOnRight(Long, -1, DA, X),
     step::addProduct(DX, 1, A.adjoint(), Long), addProductOnRight(DX, 1, DA.adjoint(), Residual),
     addProductOnRight(DX, -1, DB.adjoint(), MinusL), step::solve(DX, R.adjoint()),
     addMatrix(V, 1, DD), addProductOnRight(V, -1, DB, X), step::addProduct(V, -1, W.adjoint(), DX),
     step::solve(V, S.adjoint()), step::solve(V, S), step::addProduct(DX, 1, W, V),
     step::solve(DX, R));
}

} // namespace ligase::rt

#endif

// Factorisations of band and tridiagonal matrices, in time and memory linear in the order.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_BANDS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_BANDS_H

#include "linalg/Steps.h"
#include "linalg/kernels/Banded.h"

namespace ligase::rt {

/// The tangent of the factors `F`, from that of a matrix with `Above` diagonals on top.
template <class Way, class T>
LIGASE_OUTLINE void bandLuFactors(Way Do, const View<T> &F, const Pivots &P, Index Above,
                                  const View<T> &D) {
  if (!isZero(D))
    eliminateInBand(Do, F, P, Above, D);
}

/// dB := inv(A) dB, for the factors `F` of A.
template <class Way, class T>
LIGASE_OUTLINE void bandSolve(Way Do, const View<T> &F, const Pivots &P, const View<T> &DB) {
  Do([&] { bandForward(Do, F, P, View<T>(), View<T>(), DB); }, step::solve(DB, subviews::upper(F)));
}

/// The tangent of the solution X of op(A) X = B, by the factors of A and by B.
template <class Way, class T>
LIGASE_OUTLINE void bandSolution(Way Do, Index Trans, View<T> F, const Pivots &P, const View<T> &X,
                                 View<T> DF, const View<T> &DB) {
  using namespace step;
  Scratch Room(Do.Ctx);
  F = F.turned(false, Trans == 'C'), DF = DF.turned(false, Trans == 'C');
  const View<T> U = subviews::upper(F), DU = subviews::upper(DF);
  if (Trans == 'N') {
    const View<T> Y = DF.Data ? product(Room, U, X) : X;
    return Do([&] { bandForward(Do, F, P, Y, DF, DB); },
              when(DF.Data, addProductOnRight(DB, -1, DU, X)), step::solve(DB, U));
  }
  // The solve with L' leaves row j alone until its own step, so dL's terms can all come first.
  const View<T> Z = DF.Data ? timesBandLowerTransposed(Room, F, P, X) : X;
  Do(when(DF.Data, addProductOnRight(DB, -1, DU.transposed(), Z)), step::solve(DB, U.transposed()),
     when(DF.Data, [&] { subtractBandLowerTerms(Do, F, P, X, DF, DB); }),
     [&] { bandBackward(Do, F, P, DB); });
}

namespace detail {

/// A matrix with one diagonal below and two above, as the factors of a tridiagonal one are.
template <class T> struct FourDiagonals {
  View<T> Whole;

  FourDiagonals(Scratch &Room, Index N)
      : Whole(shapes::band(shapes::matrix(N, N), 1, 2)
                  .at(Room.zeros<T>(4, N).Data, 4, Layout::ColumnMajor)) {}

  View<T> diagonal(Index Above) const {
    const Index Row = Above < 0, Col = greatest<Index>(Above, 0);
    return Whole.block({Row, Whole.Rows}, {Col, greatest(Col, Whole.Cols)}).diagonalVector();
  }
};

} // namespace detail

/// The tangent of a tridiagonal solution `X`, and of the three diagonals of U that replace A's.
template <class Way, class T>
LIGASE_OUTLINE void tridiagonalSystem(Way Do, const View<T> &Lower, const View<T> &Main,
                                      const View<T> &Upper, const View<T> &Pivot, const View<T> &X,
                                      const View<T> &DLower, const View<T> &DMain,
                                      const View<T> &DUpper, const View<T> &DB) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const detail::FourDiagonals<T> F(Room, Main.Rows), D(Room, Main.Rows);
  const Pivots P = replayTridiagonal(Room, Lower, Main, Upper, Pivot, F.Whole);
  const auto Replace = [&](const View<T> &Tangent, Index Above) {
    return [=] { Do(step::clear(Tangent), addMatrix(Tangent, 1, D.diagonal(Above))); };
  };
  Do(
      addMatrix(D.diagonal(-1), 1, DLower), addMatrix(D.diagonal(0), 1, DMain),
      addMatrix(D.diagonal(1), 1, DUpper), addProductOnRight(DB, -1, D.Whole, X),
      [&] { bandSolve(Do, F.Whole, P, DB); }, [&] { bandLuFactors(Do, F.Whole, P, 1, D.Whole); },
      Replace(DMain, 0), Replace(DUpper, 1), Replace(DLower.rows({0, D.diagonal(2).Rows}), 2));
}

} // namespace ligase::rt

#endif

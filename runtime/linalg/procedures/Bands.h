// Factorisations of band and tridiagonal matrices, in time and memory linear in the order.
//
// A band LU factorisation exchanges rows only from the pivot's column on, so its L is a
// product of exchanges and eliminations, and not a triangle that BLAS could solve with.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_BANDS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_BANDS_H

#include "linalg/procedures/Lu.h"

namespace ligase::rt {

namespace detail {

template <class T> Range belowPivot(const View<T> &F, Index J) {
  return {J + 1, least<Index>(J + 1 + F.Form.Below, F.Rows)};
}

/// The columns in which L has an exchange and an elimination.
template <class T> Range eliminations(const View<T> &F) {
  return {0, F.Form.Below == 0 ? 0 : F.Rows - 1};
}

/// dB := inv(L) (dB - dL Y). `DF` has no data if the factors are constant.
template <class Way, class T>
void bandForward(Way Do, const View<T> &F, const Pivots &P, const View<T> &Y, const View<T> &DF,
                 const View<T> &DB) {
  for (Index K = 0; K < DB.Cols; ++K)
    Do.each(eliminations(F), [&](Index J) {
      Do(step::exchange(DB.raw(J, K), DB.raw(P[J], K)), step::each(belowPivot(F, J), [&](Index I) {
           Do.add(DB.raw(I, K), -F.get(I, J), DB.raw(J, K));
           if (DF.Data)
             Do.add(DB.raw(I, K), -Y.raw(J, K), DF.raw(I, J), DF.isConjugated());
         }));
    });
}

/// L' X, by undoing a solve with L'. `Visit(i, j, k, x)` sees the entry x of column k that
/// the solve multiplied by L(i, j).
template <class T, class Visitor>
View<T> undoBackward(Scratch &Room, const View<T> &F, const Pivots &P, const View<T> &X,
                     Visitor Visit) {
  const View<T> W = expanded(Room, X);
  for (Index K = 0; K < W.Cols; ++K)
    for (Index J = 0; J < eliminations(F).End; ++J) {
      step::exchange(W.raw(J, K), W.raw(P[J], K))();
      for (auto [I, End] = belowPivot(F, J); I < End; ++I) {
        Visit(I, J, K, W.raw(I, K));
        W.raw(J, K) += F.get(I, J) * W.raw(I, K);
      }
    }
  return W;
}

} // namespace detail

/// The tangent of the factors `F`, from that of a matrix with `Above` diagonals on top.
template <class Way, class T>
LIGASE_OUTLINE void bandLuFactors(Way Do, const View<T> &F, const Pivots &P, Index Above,
                                  const View<T> &D) {
  if (isZero(D))
    return;
  const auto ClearFillIn = [&](Index J) {
    for (Index I = D.storedRows(J, true).Begin; I < least(J - Above, D.Rows); ++I)
      D.raw(I, J) = T(0);
  };
  Do(step::each({0, D.Cols}, ClearFillIn), step::each({0, least(F.Rows, F.Cols)}, [&](Index J) {
       const Index End = least<Index>(J + 1 + F.Form.Above, F.Cols), Other = P[J];
       Do(step::each({J, End}, [&](Index K) { Do(step::exchange(D.raw(J, K), D.raw(Other, K))); }),
          [&] { detail::eliminate(Do, F, D, J, detail::belowPivot(F, J), {J + 1, End}); });
     }));
}

/// dB := inv(A) dB, for the factors `F` of A.
template <class Way, class T>
LIGASE_OUTLINE void bandSolve(Way Do, const View<T> &F, const Pivots &P, const View<T> &DB) {
  Do([&] { detail::bandForward(Do, F, P, View<T>(), View<T>(), DB); },
     step::solve(DB, subviews::upper(F)));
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
    return Do([&] { detail::bandForward(Do, F, P, Y, DF, DB); },
              when(DF.Data, addProductOnRight(DB, -1, DU, X)), step::solve(DB, U));
  }
  // The solve with L' leaves row j alone until its own step, so dL's terms can all come first.
  const auto AddTerm = [&](Index I, Index J, Index K, T Entry) {
    Do.add(DB.raw(J, K), -Entry, DF.raw(I, J), DF.isConjugated());
  };
  const auto SolveWithL = [&](Index Done) {
    const Index J = detail::eliminations(F).End - 1 - Done;
    for (Index K = 0; K < DB.Cols; ++K)
      Do(each(detail::belowPivot(F, J),
              [&](Index I) { Do.add(DB.raw(J, K), -F.get(I, J), DB.raw(I, K)); }),
         exchange(DB.raw(J, K), DB.raw(P[J], K)));
  };
  const View<T> Z = DF.Data ? detail::undoBackward(Room, F, P, X, [](auto...) {}) : X;
  Do(when(DF.Data, addProductOnRight(DB, -1, DU.transposed(), Z)), step::solve(DB, U.transposed()),
     when(DF.Data, [&] { detail::undoBackward(Room, F, P, X, AddTerm); }),
     each(detail::eliminations(F), SolveWithL));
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

/// Repeats the elimination, whose multipliers and exchanges the library does not return.
/// It exchanged rows where the pivot that it left is the entry from below.
template <class T>
Pivots replayTridiagonal(Scratch &Room, const View<T> &Lower, const View<T> &Main,
                         const View<T> &Upper, const View<T> &Pivot, const View<T> &F) {
  const Index N = Main.Rows;
  auto *Rows = Room.context().allocateArray<int64_t>(N);
  const auto Size = [](T X) { return magnitude(realPart(X)) + magnitude(imaginaryPart(X)); };
  T First = Main.get(0, 0), Second = N > 1 ? Upper.get(0, 0) : T(0);
  for (Index I = 0; I + 1 < N; ++I) {
    const T Kept[] = {First, Second, 0};
    const T Next[] = {Lower.get(I, 0), Main.get(I + 1, 0), I + 2 < N ? Upper.get(I + 1, 0) : T(0)};
    const bool IsExchanged = Pivot.get(I, 0) == Next[0] && Size(First) < Size(Next[0]);
    const T *Top = IsExchanged ? Next : Kept, *Bottom = IsExchanged ? Kept : Next;
    for (Index K = 0; K < 3 && I + K < N; ++K)
      F.raw(I, I + K) = Top[K];
    const T Multiplier = F.raw(I + 1, I) = Bottom[0] / Top[0];
    First = Bottom[1] - Multiplier * Top[1], Second = Bottom[2] - Multiplier * Top[2];
    Rows[I] = I + 1 + IsExchanged;
  }
  F.raw(N - 1, N - 1) = First, Rows[N - 1] = N;
  return {Rows, {0, N}, 1, sizeof(int64_t)};
}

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
  const Pivots P = detail::replayTridiagonal(Room, Lower, Main, Upper, Pivot, F.Whole);
  const auto Replace = [&](const View<T> &Tangent, Index Above) {
    return [=] { Do(step::clear(Tangent), addMatrix(Tangent, 1, D.diagonal(Above))); };
  };
  Do(
      addMatrix(D.diagonal(-1), 1, DLower), addMatrix(D.diagonal(0), 1, DMain),
      addMatrix(D.diagonal(1), 1, DUpper), addProductOnRight(DB, -1, D.Whole, X),
      [&] { bandSolve(Do, F.Whole, P, DB); }, [&] { bandLuFactors(Do, F.Whole, P, 1, D.Whole); },
      Replace(DMain, 0), Replace(DUpper, 1), Replace(DLower.rows({0, D.diagonal(2).Rows}), 2));
}

/// The tangent of A = L D L^H for a tridiagonal A: l = e / d, and the next d loses |e|^2 / d.
template <class Way, class T>
LIGASE_OUTLINE void tridiagonalFactors(Way Do, const View<T> &Main, const View<T> &Multipliers,
                                       const View<T> &DMain, const View<T> &DOff) {
  Do.each({0, DOff.Rows}, [&](Index I) {
    const T L = Multipliers.get(I, 0);
    T &D = DMain.raw(I, 0), &Next = DMain.raw(I + 1, 0), &E = DOff.raw(I, 0);
    Do(step::add(Next, -conj(L), E), step::add(E, -L, D), step::add(Next, -L, E, true),
       step::scale(E, T(1) / Main.get(I, 0)));
  });
}

} // namespace ligase::rt

#endif

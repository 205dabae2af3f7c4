// The kernels of band and tridiagonal factors, which go entry by entry.
//
// A band LU factorisation exchanges rows only from the pivot's column on, so its L is a
// product of exchanges and eliminations, and not a triangle that BLAS could solve with.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_BANDED_H
#define LIGASE_RUNTIME_LINALG_KERNELS_BANDED_H

#include "linalg/Pivots.h"
#include "linalg/kernels/Elimination.h"

namespace ligase::rt {

namespace detail {

template <class T> Range belowPivot(const View<T> &F, Index J) {
  return {J + 1, least<Index>(J + 1 + F.Form.Below, F.Rows)};
}

/// The columns in which L has an exchange and an elimination.
template <class T> Range eliminations(const View<T> &F) {
  return {0, F.Form.Below == 0 ? 0 : F.Rows - 1};
}

/// L' X, by undoing a solve with L'. `Visit(i, j, k, x)` sees the entry x of column k that
/// the solve multiplied by L(i, j).
template <class T, class Visitor>
View<T> undoBackward(Scratch &Room, const View<T> &F, const Pivots &P, const View<T> &X,
                     Visitor Visit) {
  const View<T> W = expanded(Room, X);
  for (Index K = 0; K < W.Cols; ++K)
    for (Index J = 0; J < eliminations(F).End; ++J) {
      entry::exchange(W.raw(J, K), W.raw(P[J], K))();
      for (auto [I, End] = belowPivot(F, J); I < End; ++I) {
        Visit(I, J, K, W.raw(I, K));
        W.raw(J, K) += F.get(I, J) * W.raw(I, K);
      }
    }
  return W;
}

} // namespace detail

/// dB := inv(L) (dB - dL Y). `DF` has no data if the factors are constant.
template <class Way, class T>
void bandForward(Way Do, const View<T> &F, const Pivots &P, const View<T> &Y, const View<T> &DF,
                 const View<T> &DB) {
  for (Index K = 0; K < DB.Cols; ++K)
    Do.each(detail::eliminations(F), [&](Index J) {
      Do(entry::exchange(DB.raw(J, K), DB.raw(P[J], K)),
         step::each(detail::belowPivot(F, J), [&](Index I) {
           Do(entry::add(DB.raw(I, K), -F.get(I, J), DB.raw(J, K)));
           if (DF.Data)
             Do(entry::add(DB.raw(I, K), -Y.raw(J, K), DF.raw(I, J), DF.isConjugated()));
         }));
    });
}

/// dB := inv(L') dB.
template <class Way, class T>
void bandBackward(Way Do, const View<T> &F, const Pivots &P, const View<T> &DB) {
  Do.each(detail::eliminations(F), [&](Index Done) {
    const Index J = detail::eliminations(F).End - 1 - Done;
    for (Index K = 0; K < DB.Cols; ++K)
      Do(step::each(detail::belowPivot(F, J),
                    [&](Index I) { Do(entry::add(DB.raw(J, K), -F.get(I, J), DB.raw(I, K))); }),
         entry::exchange(DB.raw(J, K), DB.raw(P[J], K)));
  });
}

template <class T>
View<T> timesBandLowerTransposed(Scratch &Room, const View<T> &F, const Pivots &P,
                                 const View<T> &X) {
  return detail::undoBackward(Room, F, P, X, [](auto...) {});
}

/// dB -= dL' X, with the entries of X as the solve with L' met them.
template <class Way, class T>
void subtractBandLowerTerms(Way Do, const View<T> &F, const Pivots &P, const View<T> &X,
                            const View<T> &DF, const View<T> &DB) {
  Scratch Room(Do.Ctx);
  detail::undoBackward(Room, F, P, X, [&](Index I, Index J, Index K, T Entry) {
    Do(entry::add(DB.raw(J, K), -Entry, DF.raw(I, J), DF.isConjugated()));
  });
}

/// The tangent of all the exchanges and eliminations, for a matrix with `Above` diagonals on top.
template <class Way, class T>
LIGASE_INLINE void eliminateInBand(Way Do, const View<T> &F, const Pivots &P, Index Above,
                                   const View<T> &D) {
  const auto ClearFillIn = [&](Index J) {
    for (Index I = D.storedRows(J, true).Begin; I < least(J - Above, D.Rows); ++I)
      D.raw(I, J) = T(0);
  };
  Do(step::each({0, D.Cols}, ClearFillIn), step::each({0, least(F.Rows, F.Cols)}, [&](Index J) {
       const Index End = least<Index>(J + 1 + F.Form.Above, F.Cols), Other = P[J];
       Do(step::each({J, End}, [&](Index K) { Do(entry::exchange(D.raw(J, K), D.raw(Other, K))); }),
          [&] { eliminate(Do, F, D, J, detail::belowPivot(F, J), {J + 1, End}); });
     }));
}

/// Repeats the elimination of a tridiagonal matrix, whose multipliers and exchanges the library
/// does not return. It exchanged rows where the pivot that it left is the entry from below.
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

/// The tangent of A = L D L^H for a tridiagonal A: l = e / d, and the next d loses |e|^2 / d.
template <class Way, class T>
LIGASE_OUTLINE void tridiagonalFactors(Way Do, const View<T> &Main, const View<T> &Multipliers,
                                       const View<T> &DMain, const View<T> &DOff) {
  Do.each({0, DOff.Rows}, [&](Index I) {
    const T L = Multipliers.get(I, 0);
    T &D = DMain.raw(I, 0), &Next = DMain.raw(I + 1, 0), &E = DOff.raw(I, 0);
    Do(entry::add(Next, -conj(L), E), entry::add(E, -L, D), entry::add(Next, -L, E, true),
       entry::scale(E, T(1) / Main.get(I, 0)));
  });
}

} // namespace ligase::rt

#endif

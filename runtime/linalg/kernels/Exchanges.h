// The kernels that exchange rows and columns.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_EXCHANGES_H
#define LIGASE_RUNTIME_LINALG_KERNELS_EXCHANGES_H

#include "linalg/Pivots.h"
#include "linalg/kernels/Entry.h"

namespace ligase::rt {

template <class T> LIGASE_INLINE void exchangeRows(const View<T> &X, Index I, Index Other) {
  for (Index J = 0; J < X.Cols; ++J)
    entry::exchange(X.raw(I, J), X.raw(Other, J))();
}

template <class T> LIGASE_OUTLINE void exchangeRows(const Pivots &P, bool Undo, const View<T> &X) {
  const bool Descends = Undo != (P.Step < 0);
  // A few columns at a time, so that both layouts stay in cache.
  constexpr Index Together = 16;
  for (Index First = 0; First < X.Cols; First += Together)
    for (Index Done = 0; Done < P.Rows.size(); ++Done) {
      const Index I = Descends ? P.Rows.End - 1 - Done : P.Rows.Begin + Done, Other = P[I];
      for (Index J = First; Other != I && J < least(First + Together, X.Cols); ++J)
        entry::exchange(X.raw(I, J), X.raw(Other, J))();
    }
}

/// Exchanges rows and columns `I` <= `J` of the lower triangle from `First` on.
template <class T>
void exchangeSymmetrically(const View<T> &D, Index First, Index I, Index J, bool IsHermitian) {
  const auto Entry = [&](Index Row, Index Col) -> T & {
    return D.raw(greatest(Row, Col), least(Row, Col));
  };
  for (Index K = First; K < D.Rows; ++K)
    if (K != I && K != J)
      entry::exchange(Entry(K, I), Entry(K, J))();
  entry::exchange(D.raw(I, I), D.raw(J, J))();
  // These have crossed the diagonal.
  for (Index K = I + 1; IsComplex<T> && IsHermitian && K <= J; ++K) {
    D.raw(K, I) = conj(D.raw(K, I));
    D.raw(J, K) = conjIf(K < J, D.raw(J, K));
  }
}

} // namespace ligase::rt

#endif

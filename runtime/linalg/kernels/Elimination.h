// The kernels of the factorisations, for blocks that are too small or too narrow to be halved.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_ELIMINATION_H
#define LIGASE_RUNTIME_LINALG_KERNELS_ELIMINATION_H

#include "linalg/kernels/Entry.h"
#include "linalg/kernels/Entrywise.h"

namespace ligase::rt {

/// The tangent of the Cholesky factor `L`, column by column, which also keeps within a band.
/// Conjugating both L and D changes nothing, so this works on the entries as they are stored.
template <class Way, class T> void choleskyByColumns(Way Do, const View<T> &L, const View<T> &D) {
  Do.each({0, L.Rows}, [&](Index J) {
    const Range Below = {J + 1, L.storedRows(J, true).End};
    const RealOf<T> Inverse = 1 / realPart(L.raw(J, J));
    const auto Divide = [&](Index I) {
      Do(entry::add(D.raw(I, J), -L.raw(I, J), D.raw(J, J)), entry::scale(D.raw(I, J), Inverse));
    };
    const auto Update = [&](Index K) {
      // In a variable, the adjoint of D(K, J) is summed in a register.
      T OfD = Way::IsReverse ? T(0) : D.raw(K, J);
      const T OfL = conj(L.raw(K, J));
#pragma clang loop vectorize(disable) unroll(disable)
      for (Index I = K; I < Below.End; ++I) {
        Do(entry::add(D.raw(I, K), -L.raw(I, J), OfD, /*Conjugate=*/true));
        Do(entry::add(D.raw(I, K), -OfL, D.raw(I, J)));
      }
      if constexpr (Way::IsReverse)
        D.raw(K, J) += OfD;
    };
    Do([&] { D.raw(J, J) = T(realPart(D.raw(J, J)) * Inverse / 2); }, step::each(Below, Divide),
       step::each(Below, Update));
  });
}

/// The tangent of one step of Gaussian elimination, whose factors are `F`, on the rows `Below` and
/// the columns `Right` of the pivot.
template <class Way, class T>
LIGASE_INLINE void eliminate(Way Do, const View<T> &F, const View<T> &D, Index J, Range Below,
                             Range Right) {
  if (Below.size() <= 0)
    return;
  const T Inverse = T(1) / F.raw(J, J);
  Do(step::each(Below,
                [&](Index I) {
                  Do(entry::add(D.raw(I, J), -F.raw(I, J), D.raw(J, J)),
                     entry::scale(D.raw(I, J), Inverse));
                }),
     step::each(Right, [&](Index K) {
       Do.each(Below, [&](Index I) {
         Do(entry::add(D.raw(I, K), -F.raw(J, K), D.raw(I, J)));
         Do(entry::add(D.raw(I, K), -F.raw(I, J), D.raw(J, K)));
       });
     }));
}

/// X := inv(D) X, for a mirrored D of order 1 or 2 whose lower triangle is stored.
template <class T> void solveWithPivotBlock(const View<T> &X, const View<T> &D) {
  if (D.Rows == 1)
    return scale(X, T(1) / D.diagonal(0));
  // Scaled by the entries off the diagonal, which are the largest.
  const T OverBelow = T(1) / D.get(1, 0);
  const T OverAbove = conjIf(D.Form.Other == Mirror::Hermitian, OverBelow);
  const T First = D.diagonal(0) * OverAbove, Second = D.diagonal(1) * OverBelow;
  const T Factor = T(1) / (First * Second - T(1));
  for (Index J = 0; J < X.Cols; ++J) {
    const T Top = X.raw(0, J) * OverAbove, Bottom = X.raw(1, J) * OverBelow;
    X.raw(0, J) = Factor * (Second * Top - Bottom);
    X.raw(1, J) = Factor * (First * Bottom - Top);
  }
}

} // namespace ligase::rt

#endif

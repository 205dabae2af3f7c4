// The derivative of A = L L^H by the recursive factorisation, in 2n^3/3 flops
// where the closed form takes 3n^3.
//
//   | A11     |    L11 = chol(A11)
//   | A21 A22 |    L21 = A21 inv(L11)^H
//                  L22 = chol(A22 - L21 L21^H)
//
// `L` is the factor and `D` the lower triangle of the shadow, which holds the
// derivative for A on one side of the call and for L on the other.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_CHOLESKY_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_CHOLESKY_H

#include "linalg/Direction.h"

namespace ligase::rt {

namespace detail {

/// With blocks of order 1, which also keeps within a band. Conjugating both L and D changes
/// nothing, so this works on the entries as they are stored.
template <class Way, class T> void choleskyByColumns(Way Do, const View<T> &L, const View<T> &D) {
  Do.each({0, L.Rows}, [&](Index J) {
    const Range Below = {J + 1, L.storedRows(J, true).End};
    const RealOf<T> Inverse = 1 / realPart(L.raw(J, J));
    const auto Divide = [&](Index I) {
      Do(step::add(D.raw(I, J), -L.raw(I, J), D.raw(J, J)), step::scale(D.raw(I, J), Inverse));
    };
    const auto Update = [&](Index K) {
      // In a variable, the adjoint of D(K, J) is summed in a register.
      T OfD = Way::IsReverse ? T(0) : D.raw(K, J);
      const T OfL = conj(L.raw(K, J));
#pragma clang loop vectorize(disable) unroll(disable)
      for (Index I = K; I < Below.End; ++I) {
        Do.add(D.raw(I, K), -L.raw(I, J), OfD, /*Conjugate=*/true);
        Do.add(D.raw(I, K), -OfL, D.raw(I, J));
      }
      if constexpr (Way::IsReverse)
        D.raw(K, J) += OfD;
    };
    Do([&] { D.raw(J, J) = T(realPart(D.raw(J, J)) * Inverse / 2); }, step::each(Below, Divide),
       step::each(Below, Update));
  });
}

template <class Way, class T>
LIGASE_OUTLINE void recursiveCholesky(Way Do, const View<T> &L, const View<T> &D) {
  if (L.Rows <= 16 || L.isNarrow())
    return choleskyByColumns(Do, L, D);
  const auto [Top, Bottom] = Halves(L.Rows);
  const auto Triangle = [](const View<T> &Of, Range On) {
    return Of.block(On, On).with({Part::Lower});
  };
  const View<T> L11 = Triangle(L, Top), L21 = L.block(Bottom, Top), D11 = Triangle(D, Top),
                D21 = D.block(Bottom, Top), D22 = Triangle(D, Bottom);
  Do([&] { recursiveCholesky(Do, L11, D11); },
     step::addProductOnRight(D21.adjoint(), -1, D11, L21.adjoint()),
     step::solve(D21.adjoint(), L11), step::addProductAndAdjoint(D22, -1, D21, L21),
     [&] { recursiveCholesky(Do, Triangle(L, Bottom), D22); });
}

} // namespace detail

template <class Way, class T> void cholesky(Way Do, const View<T> &L, const View<T> &D) {
  if (!isZero(D))
    detail::recursiveCholesky(Do, L, D);
}

} // namespace ligase::rt

#endif

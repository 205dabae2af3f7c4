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

#include "linalg/Steps.h"
#include "linalg/kernels/Elimination.h"

namespace ligase::rt {

namespace detail {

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

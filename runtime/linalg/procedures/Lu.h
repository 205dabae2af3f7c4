// The derivative of P A = L U by the recursive factorisation, at twice its flops.
//
//   | A11 A12 |    (L11; L21) U11 = (A11; A21)
//   | A21 A22 |    U12 = inv(L11) A12
//                  L22 U22 = A22 - L21 U12
//
// `F` holds the factors. `D` holds the derivative for P A on one side of the call, and for
// the factors on the other. The last pivot is a divisor only if there are rows below it.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_LU_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_LU_H

#include "linalg/Steps.h"
#include "linalg/kernels/Elimination.h"

namespace ligase::rt {

namespace detail {

template <class Way, class T>
LIGASE_OUTLINE void recursiveLu(Way Do, const View<T> &F, const View<T> &D) {
  const Index Order = least(F.Rows, F.Cols);
  if (Order <= 1 || F.Rows <= 16)
    return Do.each({0, Order},
                   [&](Index J) { eliminate(Do, F, D, J, {J + 1, F.Rows}, {J + 1, F.Cols}); });
  const Range Top = Halves(Order).First, Below = {Top.End, F.Rows}, Right = {Top.End, F.Cols};
  const View<T> U12 = F.block(Top, Right), D12 = D.block(Top, Right), D22 = D.block(Below, Right);
  Do([&] { recursiveLu(Do, F.columns(Top), D.columns(Top)); },
     step::addProductOnRight(D12, -1, subviews::strictLower(D.block(Top, Top)), U12),
     step::solve(D12, subviews::unitLower(F.block(Top, Top))),
     step::addProductOnRight(D22, -1, D.block(Below, Top), U12),
     step::addProduct(D22, -1, F.block(Below, Top), D12),
     [&] { recursiveLu(Do, F.block(Below, Right), D22); });
}

} // namespace detail

template <class Way, class T>
void luFactors(Way Do, const View<T> &F, const Pivots &P, const View<T> &D) {
  if (!isZero(D))
    Do([&] { permute(Do, P, D); }, [&] { detail::recursiveLu(Do, F, D); });
}

} // namespace ligase::rt

#endif

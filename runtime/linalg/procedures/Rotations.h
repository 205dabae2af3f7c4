// Modified Givens rotations. Five numbers hold one: a flag, and then H by columns.
//
//   flag -1: h11 h12     0: 1   h12     1: h11 1       -2: 1 0
//            h21 h22        h21 1          -1  h22         0 1
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_ROTATIONS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_ROTATIONS_H

#include "linalg/Steps.h"

namespace ligase::rt {

namespace detail {

/// Whether the flag leaves entry `K` of H, counted by columns, to be stored.
template <class T> bool isFreeEntry(T Flag, Index K) {
  const bool IsOnDiagonal = K == 0 || K == 3;
  return Flag != -2 && (Flag < 0 || (Flag == 0) != IsOnDiagonal);
}

} // namespace detail

/// The entries of H by columns.
template <class T> View<T> rotationEntries(Scratch &Room, const View<T> &Packed) {
  const View<T> H = Room.zeros<T>(4, 1);
  const T Flag = Packed.get(0, 0), Off = Flag > 0;
  const T Implied[] = {1, -Off, Off, 1};
  for (Index K = 0; K < 4; ++K)
    put(H, K, 0, detail::isFreeEntry(Flag, K) ? Packed.get(K + 1, 0) : Implied[K]);
  return H;
}

/// Zeroes the tangents of the entries that the flag implies.
template <class Way, class T> void keepFreeEntries(Way, const View<T> &Packed, const View<T> &DH) {
  for (Index K = 0; K < 4; ++K)
    if (!detail::isFreeEntry(Packed.get(0, 0), K))
      put(DH, K, 0, 0);
}

/// The tangent of constructing the rotation that zeroes y1 in (sqrt(d1) x1, sqrt(d2) y1).
///
/// Let a be the entry with the larger weighted square and p its weight, and b and q the others.
/// With r = b / a, s = q r / p and u = 1 + r s, the weights become p / u and q / u, x1 becomes
/// a u, and the rows of H hold s and r. Each row is then scaled by a power of two, which the
/// library's own result gives away.
template <class Way, class T>
LIGASE_OUTLINE void modifiedGivens(Way Do, const View<T> &D1, const View<T> &D2, const View<T> &X1,
                                   const View<T> &Y1, const View<T> &Packed, const View<T> &DD1,
                                   const View<T> &DD2, const View<T> &DX1, const View<T> &DY1,
                                   const View<T> &DPacked) {
  using namespace step;
  const T Flag = Packed.get(0, 0);
  const View<T> DFlag = DPacked.rows({0, 1});
  // The identity is the edge of a family whose entries it does not store.
  if (Flag == -2)
    return Do(step::clear(DFlag), step::taint(DFlag, Y1.get(0, 0) == 0 ? DY1 : DD2));

  Scratch Room(Do.Ctx);
  const View<T> H = rotationEntries(Room, Packed);
  const T W1 = D1.get(0, 0), W2 = D2.get(0, 0), X = X1.get(0, 0), Y = Y1.get(0, 0);
  const bool IsSecond = Flag < 0 ? !(magnitude(W1 * X * X) > magnitude(W2 * Y * Y)) : Flag > 0;
  const T P = IsSecond ? W2 : W1, Q = IsSecond ? W1 : W2, A = IsSecond ? Y : X;
  const T R = (IsSecond ? X : Y) / A, S = Q * R / P, U = 1 + R * S;
  const T G1 = H.get(IsSecond ? 2 : 0, 0), G2 = IsSecond ? -H.get(1, 0) : H.get(3, 0);
  const View<T> &DP = DD1, &DQ = DD2, &DA = DX1, &DB = DY1;
  const auto Forget = [&](Index K) {
    if (K == 0 || detail::isFreeEntry(Flag, K - 1))
      put(DPacked, K, 0, 0);
  };
  // The library zeroes everything where there is no such rotation.
  if (G1 == 0 || G2 == 0)
    return Do(each({0, 5}, Forget), step::clear(DD1), step::clear(DD2), step::clear(DX1));

  const View<T> DR = Room.zeros<T>(1, 1), DS = Room.zeros<T>(1, 1), DU = Room.zeros<T>(1, 1);
  Do(when(IsSecond, exchangeScalars(DP, DQ)), when(IsSecond, exchangeScalars(DA, DB)),
     addScalar(DR, 1 / A, DB), addScalar(DR, -R / A, DA), addScalar(DS, R / P, DQ),
     addScalar(DS, Q / P, DR), addScalar(DS, -S / P, DP), addScalar(DU, S, DR),
     addScalar(DU, R, DS), addScalar(DP, -P / U, DU), scaleScalar(DP, 1 / (U * G1 * G1)),
     addScalar(DQ, -Q / U, DU), scaleScalar(DQ, 1 / (U * G2 * G2)), scaleScalar(DA, G1 * U),
     addScalar(DA, G1 * A, DU), each({0, 5}, Forget),
     addScalar(subviews::at(DPacked, IsSecond ? 1 : 3, 0), G1, DS),
     addScalar(subviews::at(DPacked, IsSecond ? 4 : 2, 0), IsSecond ? G2 : -G2, DR));
}

} // namespace ligase::rt

#endif

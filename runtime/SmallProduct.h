// Products so small that a library call would cost more than the arithmetic.
#ifndef LIGASE_RUNTIME_SMALLPRODUCT_H
#define LIGASE_RUNTIME_SMALLPRODUCT_H

#include "View.h"

namespace ligase::rt::detail {

constexpr Index SmallOrder = 12;

/// `Lanes` rows of C += alpha A B, where A and C have contiguous columns.
template <int Lanes, class T>
LIGASE_INLINE void addSmallRows(const View<T> &C, T Alpha, const View<T> &A, const View<T> &B,
                                Index Row) {
  using Column __attribute__((vector_size(Lanes * sizeof(T)), aligned(sizeof(T)))) = T;
  const auto At = [Row](const View<T> &M, Index J) {
    return reinterpret_cast<Column *>(M.Data + Row + J * M.ColStep);
  };
  // Two columns at a time, so that the sums do not wait for each other.
  for (Index J = 0; J < C.Cols; J += 2) {
    const Index Next = least(J + 1, C.Cols - 1);
    Column First = {}, Second = {};
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index K = 0; K < A.Cols; ++K) {
      First += *At(A, K) * B.raw(K, J);
      Second += *At(A, K) * B.raw(K, Next);
    }
    *At(C, J) += Alpha * First;
    if (Next != J)
      *At(C, Next) += Alpha * Second;
  }
}

/// C += alpha A B on general real matrices, if they are small. Returns whether they were.
template <class T>
LIGASE_INLINE bool addSmallProduct(const View<T> &C, T Alpha, View<T> A, const View<T> &B) {
  if (C.RowStep != 1 || greatest(greatest(C.Rows, C.Cols), A.Cols) > SmallOrder)
    return false;
  T Packed[SmallOrder * SmallOrder];
  if (A.RowStep != 1) {
    for (Index K = 0; K < A.Cols; ++K)
#pragma clang loop vectorize(disable) unroll(disable)
      for (Index I = 0; I < A.Rows; ++I)
        Packed[I + K * SmallOrder] = A.raw(I, K);
    A = {Packed, A.Rows, A.Cols, 1, SmallOrder, {}, false};
  }
  Index Row = 0;
  if (C.Rows - Row >= 8)
    addSmallRows<8>(C, Alpha, A, B, Row), Row += 8;
  if (C.Rows - Row >= 4)
    addSmallRows<4>(C, Alpha, A, B, Row), Row += 4;
  if (C.Rows - Row >= 2)
    addSmallRows<2>(C, Alpha, A, B, Row), Row += 2;
  if (C.Rows - Row >= 1)
    addSmallRows<1>(C, Alpha, A, B, Row);
  return true;
}

} // namespace ligase::rt::detail

#endif

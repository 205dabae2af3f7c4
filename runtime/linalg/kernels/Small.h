// Products and solves so small that a library call would cost more than the arithmetic.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_SMALL_H
#define LIGASE_RUNTIME_LINALG_KERNELS_SMALL_H

#include "linalg/View.h"

namespace ligase::rt::detail {

constexpr Index SmallOrder = 12;

/// `Lanes` rows of C += alpha A B, where C has contiguous columns.
template <int Lanes, class T>
LIGASE_INLINE void addSmallRows(const View<T> &C, T Alpha, const View<T> &A, const View<T> &B,
                                Index Row) {
  using Column __attribute__((vector_size(Lanes * sizeof(T)), aligned(sizeof(T)))) = T;
  const auto At = [Row](const View<T> &M, Index J) {
    return reinterpret_cast<Column *>(M.Data + Row + J * M.ColStep);
  };
  // Whole vectors are stored here, since a load cannot be forwarded from several stores.
  alignas(64) Column OfA[SmallOrder];
#pragma clang loop vectorize(disable) unroll(disable)
  for (Index K = 0; K < A.Cols; ++K) {
    Column Entries;
    if (A.RowStep == 1)
      Entries = *At(A, K);
    else
#pragma clang loop unroll(full)
      for (Index Lane = 0; Lane < Lanes; ++Lane)
        Entries[Lane] = A.raw(Row + Lane, K);
    OfA[K] = Entries;
  }
  // Four columns at a time, so that the sums do not wait for each other.
  for (Index J = 0; J < C.Cols; J += 4) {
    Column Sums[4] = {};
    const T *Factors[4];
#pragma clang loop unroll(full)
    for (Index Each = 0; Each < 4; ++Each)
      Factors[Each] = &B.raw(0, least(J + Each, C.Cols - 1));
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index K = 0; K < A.Cols; ++K)
#pragma clang loop unroll(full)
      for (Index Each = 0; Each < 4; ++Each)
        Sums[Each] += OfA[K] * Factors[Each][K * B.RowStep];
#pragma clang loop unroll(full)
    for (Index Each = 0; Each < 4; ++Each)
      if (J + Each < C.Cols)
        *At(C, J + Each) += Alpha * Sums[Each];
  }
}

/// C += alpha A B on general real matrices, if they are small. Returns whether they were.
template <class T>
LIGASE_INLINE bool addSmallProduct(const View<T> &C, T Alpha, const View<T> &A, const View<T> &B) {
  if (C.RowStep != 1 || greatest(greatest(C.Rows, C.Cols), A.Cols) > SmallOrder)
    return false;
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

/// X := inv(A) X for a small real triangle. `Lanes` columns of X are solved for side by side.
template <int Lanes, class T> LIGASE_INLINE void solveSmall(const View<T> &X, const View<T> &A) {
  using Row __attribute__((vector_size(Lanes * sizeof(T)))) = T;
  const Index N = A.Rows;
  const auto Place = [&](Index Done) { return A.Form.Stored == Part::Lower ? Done : N - 1 - Done; };
  for (Index First = 0; First < X.Cols; First += Lanes) {
    Row Solved[SmallOrder];
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index Done = 0; Done < N; ++Done) {
      const Index I = Place(Done);
      Row Rest;
#pragma clang loop unroll(full)
      for (Index Lane = 0; Lane < Lanes; ++Lane)
        Rest[Lane] = X.raw(I, least(First + Lane, X.Cols - 1));
#pragma clang loop vectorize(disable) unroll(disable)
      for (Index K = 0; K < Done; ++K)
        Rest -= A.raw(I, Place(K)) * Solved[K];
      Solved[Done] = Rest = Rest * (1 / A.diagonal(I));
#pragma clang loop unroll(full)
      for (Index Lane = 0; Lane < Lanes; ++Lane)
        X.raw(I, least(First + Lane, X.Cols - 1)) = Rest[Lane];
    }
  }
}

} // namespace ligase::rt::detail

#endif

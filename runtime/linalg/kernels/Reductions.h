// The kernels that reduce the stored entries of a matrix to a number or a position.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_REDUCTIONS_H
#define LIGASE_RUNTIME_LINALG_KERNELS_REDUCTIONS_H

#include "linalg/kernels/Entry.h"

namespace ligase::rt {

namespace detail {

/// Calls `Visit(i, j, entry)` on each stored entry, column by column as LAPACK does.
template <class T, class Visitor> void forEachPlace(const View<T> &A, Visitor Visit) {
  for (Index J = 0; J < A.Cols; ++J)
    for (auto [I, End] = A.storedRows(J, true); I < End; ++I)
      Visit(I, J, I == J ? A.diagonal(I) : A.get(I, J));
}

} // namespace detail

/// The first row or column with the largest sum of magnitudes. A mirrored matrix stores each
/// of its lines partly as a row and partly as a column.
template <class T> struct LargestLine {
  bool IsRow, IsColumn;
  Index Position = 0;
  RealOf<T> Sum = 0;

  LargestLine(Context &Ctx, const View<T> &A, bool OfRows)
      : IsRow(OfRows || A.isMirrored()), IsColumn(!OfRows || A.isMirrored()) {
    Scratch Room(Ctx);
    const View<RealOf<T>> Sums = Room.zeros<RealOf<T>>(greatest(A.Rows, A.Cols), 1);
    detail::forEachPlace(A, [&](Index I, Index J, T Entry) {
      if (IsRow)
        Sums.raw(I, 0) += magnitude(Entry);
      if (IsColumn && !(IsRow && I == J))
        Sums.raw(J, 0) += magnitude(Entry);
    });
    for (Index I = 0; I < Sums.Rows; ++I)
      if (!(Sums.raw(I, 0) <= Sum))
        Position = I, Sum = Sums.raw(I, 0);
  }
};

/// The first entry with the largest magnitude.
template <class T> struct LargestEntry {
  Index Row = 0, Col = 0;
  T Value = 0;

  explicit LargestEntry(const View<T> &A) {
    detail::forEachPlace(A, [this](Index I, Index J, T Entry) {
      if (!(magnitude(Entry) <= magnitude(Value)))
        Row = I, Col = J, Value = Entry;
    });
  }
};

/// s += conj(A(i, j)) dA(i, j) / Divisor(i, j, A(i, j)), over the stored entries at which neither A
/// nor the divisor is zero.
template <class Way, class T, class Function>
void addWeightedInner(Way Do, const View<T> &S, const View<T> &A, const View<T> &DA,
                      Function Divisor) {
  detail::forEachPlace(A, [&](Index I, Index J, T Entry) {
    if (const RealOf<T> By = Divisor(I, J, Entry); By != 0 && !isJust(Entry, 0))
      Do(entry::add(S.raw(0, 0), conj(Entry) / T(By), DA.raw(I, J)));
  });
}

} // namespace ligase::rt

#endif

// Products and solves that go column by column, touching only what is stored. Band and
// packed matrices take this way, so their cost is of the order of their storage.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_COLUMNWISE_H
#define LIGASE_RUNTIME_LINALG_KERNELS_COLUMNWISE_H

#include "linalg/kernels/Entrywise.h"

namespace ligase::rt::detail {

/// The stored entries of one column of a view that runs down its columns.
template <class T> struct Line {
  const T *Entries;
  Index Begin, Count, Step;
  bool IsConjugated;

  LIGASE_INLINE Line(const View<T> &A, Index J, bool WithDiagonal)
      : Step(A.RowStep), IsConjugated(A.isConjugated()) {
    const Range Rows = A.storedRows(J, WithDiagonal);
    Begin = Rows.Begin, Count = Rows.size(), Entries = A.column(J) + Begin * Step;
  }

  /// y += alpha line, for a vector y that is not conjugated.
  LIGASE_INLINE void addTo(const View<T> &Y, T Alpha) const {
    addRun(Count, Alpha, Entries, Step, IsConjugated, &Y.raw(Begin, 0), Y.RowStep);
  }

  /// line' x.
  LIGASE_INLINE T times(const View<T> &X) const {
    return conjIf(X.isConjugated(),
                  sumOfProducts(Count, Entries, Step, IsConjugated != X.isConjugated(),
                                &X.raw(Begin, 0), X.RowStep));
  }
};

/// C += alpha A B, for a narrow A.
template <class T> LIGASE_OUTLINE void addNarrowProduct(View<T> C, T Alpha, View<T> A, View<T> B) {
  if (A.isMirrored()) {
    addNarrowProduct(C, Alpha, A.triangle(), B);
    return addNarrowProduct(C, Alpha, A.reflection(), B);
  }
  if (C.isConjugated())
    C = C.conjugated(), A = A.conjugated(), B = B.conjugated(), Alpha = conj(Alpha);
  const bool IsPlain = A.Form.Diag == Diagonal::Stored, IsByColumns = A.runsDownColumns();
  const View<T> Lines = A.turned(!IsByColumns, false);
  for (Index K = 0; K < C.Cols; ++K) {
    const View<T> X = B.columns({K, K + 1}), Y = C.columns({K, K + 1});
    for (Index J = 0; J < Lines.Cols; ++J)
      if (const Line<T> Each(Lines, J, IsPlain); IsByColumns)
        Each.addTo(Y, Alpha * X.get(J, 0));
      else
        Y.raw(J, 0) += Alpha * Each.times(X);
    if (!IsPlain && A.Form.Diag != Diagonal::Zero)
      for (Index J = 0; J < least(A.Rows, A.Cols); ++J)
        Y.raw(J, 0) += Alpha * A.diagonal(J) * X.get(J, 0);
  }
}

/// C += alpha A B in the entries that C stores, in one pass over a C that runs down its columns.
template <class T>
LIGASE_OUTLINE void addProductByColumns(const View<T> &C, T Alpha, const View<T> &A,
                                        const View<T> &B) {
  const bool IsPlain = C.Form.Diag == Diagonal::Stored;
  for (Index J = 0; J < C.Cols; ++J) {
    const auto [Begin, End] = C.storedRows(J, IsPlain);
    for (Index K = 0; K < A.Cols; ++K) {
      const T Factor = Alpha * B.get(K, J);
      addRun(End - Begin, conjIf(C.isConjugated(), Factor), &A.raw(Begin, K), A.RowStep,
             A.isConjugated() != C.isConjugated(), C.column(J) + Begin * C.RowStep, C.RowStep);
      if (C.Form.Diag == Diagonal::Real && J < C.Rows)
        C.rawDiagonal(J) += T(realPart(A.get(J, K) * Factor));
    }
  }
}

/// X := inv(A) X or X := A X, for a narrow triangle and an X that is not conjugated.
template <bool Inverse, class T>
LIGASE_OUTLINE void applyNarrowTriangle(const View<T> &X, const View<T> &A) {
  const bool IsByColumns = A.runsDownColumns(), IsUnit = A.Form.Diag == Diagonal::Unit;
  const View<T> Lines = A.turned(!IsByColumns, false);
  // A solve uses the entries that are done, and a product those that are not.
  const bool Ascends = (A.Form.Stored == Part::Lower) == Inverse;
  for (Index K = 0; K < X.Cols; ++K) {
    const View<T> Y = X.columns({K, K + 1});
    for (Index Done = 0; Done < A.Rows; ++Done) {
      const Index J = Ascends ? Done : A.Rows - 1 - Done;
      const Line<T> Each(Lines, J, /*WithDiagonal=*/false);
      const T Rest = IsByColumns ? T(0) : Each.times(Y), Old = Y.raw(J, 0);
      if constexpr (Inverse)
        Y.raw(J, 0) = IsUnit ? Old - Rest : (Old - Rest) / A.diagonal(J);
      else
        Y.raw(J, 0) = (IsUnit ? Old : A.diagonal(J) * Old) + Rest;
      if (IsByColumns)
        Each.addTo(Y, Inverse ? -Y.raw(J, 0) : Old);
    }
  }
}

} // namespace ligase::rt::detail

#endif

// Multiplying by a triangular matrix or by its inverse, in place.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_TRIANGULAR_H
#define LIGASE_RUNTIME_LINALG_KERNELS_TRIANGULAR_H

#include "linalg/kernels/Columnwise.h"
#include "linalg/kernels/Small.h"

namespace ligase::rt {

namespace detail {

template <class T> LIGASE_OUTLINE void conjugateInPlace(const View<T> &X) {
  forEachStored(X, [](T &Entry) { Entry = conj(Entry); });
}

/// X := inv(A) X or X := A X.
template <bool Inverse, class T>
LIGASE_OUTLINE void applyTriangle(Context &Ctx, View<T> X, View<T> A) {
  if (X.isEmpty())
    return;
  if (X.isConjugated())
    X = X.conjugated(), A = A.conjugated();
  if (A.isNarrow())
    return applyNarrowTriangle<Inverse>(X, A);
  if constexpr (Inverse && !IsComplex<T>)
    if (A.Rows <= SmallOrder && X.Cols <= SmallOrder)
      return X.Cols == 1 ? solveSmall<1>(X, A) : solveSmall<8>(X, A);
  // The library's triangles have a plain or a unit diagonal, and its matrices one unit step.
  Scratch Room(Ctx);
  if (A.Form.Diag == Diagonal::Zero || !LibraryMatrix<T>(A.turned(false, A.Conjugated)).Trans)
    A = expanded(Room, A).half(A.Form.Stored, Diagonal::Stored);
  if (X.Cols > 1 && !LibraryMatrix<T>(X).Trans) {
    const View<T> Copy = expanded(Room, X);
    applyTriangle<Inverse>(Ctx, Copy, A);
    clear(X);
    return add(X, T(1), Copy);
  }
  // Storage that holds X' is multiplied by A' from the right.
  const bool FromRight = X.Cols > 1 && !isColumnMajor(X);
  if (FromRight)
    X = X.transposed(), A = A.transposed();
  // The library cannot conjugate A alone, but conj(A) X = conj(A conj(X)).
  const bool Conjugate = A.isConjugated() && !LibraryMatrix<T>(A).Trans;
  const LibraryMatrix<T> M(A.turned(false, Conjugate));
  const char Uplo = M.Stored.Form.Stored == Part::Lower ? 'L' : 'U';
  const char Diag = A.Form.Diag == Diagonal::Unit ? 'U' : 'N', Side = FromRight ? 'R' : 'L';
  const T One = 1, *Entries = M.Stored.Data;

  if (Conjugate)
    conjugateInPlace(X);
  if (X.Cols == 1 && !FromRight) {
    if constexpr (Inverse)
      library::trsv(Uplo, M.Trans, Diag, X.Rows, Entries, M.stride(), lowestAddress(X), X.RowStep);
    else
      library::trmv(Uplo, M.Trans, Diag, X.Rows, Entries, M.stride(), lowestAddress(X), X.RowStep);
  } else if constexpr (Inverse) {
    library::trsm(Side, Uplo, M.Trans, Diag, X.Rows, X.Cols, &One, Entries, M.stride(), X.Data,
                  leadingDimension(X));
  } else {
    library::trmm(Side, Uplo, M.Trans, Diag, X.Rows, X.Cols, &One, Entries, M.stride(), X.Data,
                  leadingDimension(X));
  }
  if (Conjugate)
    conjugateInPlace(X);
}

} // namespace detail

/// X := inv(A) X.
template <class T> LIGASE_INLINE void solve(Context &Ctx, const View<T> &X, const View<T> &A) {
  detail::applyTriangle<true>(Ctx, X, A);
}

/// X := A X.
template <class T> LIGASE_INLINE void multiply(Context &Ctx, const View<T> &X, const View<T> &A) {
  detail::applyTriangle<false>(Ctx, X, A);
}

template <class T> View<T> solved(Scratch &Room, const View<T> &A, const View<T> &B) {
  const View<T> Result = expanded(Room, B);
  solve(Room.context(), Result, A);
  return Result;
}

} // namespace ligase::rt

#endif

// The linear primitives that work entry by entry.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_ENTRYWISE_H
#define LIGASE_RUNTIME_LINALG_KERNELS_ENTRYWISE_H

#include "linalg/kernels/Library.h"

namespace ligase::rt {

namespace detail {

/// Vectors shorter than this are not worth a library call.
constexpr Index ShortestLibraryVector = 48;

/// y += alpha x or y += alpha conj(x), for `N` entries.
template <class T>
LIGASE_INLINE void addRun(Index N, T Alpha, const T *X, Index IncX, bool Conjugate, T *Y,
                          Index IncY) {
  if (N >= ShortestLibraryVector && N <= INT32_MAX && !Conjugate && IncX > 0 && IncY > 0) {
    library::axpy(N, &Alpha, X, IncX, Y, IncY);
  } else if (IncX == 1 && IncY == 1) {
    for (Index I = 0; I < N; ++I)
      Y[I] += Alpha * conjIf(Conjugate, X[I]);
  } else {
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index I = 0; I < N; ++I)
      Y[I * IncY] += Alpha * conjIf(Conjugate, X[I * IncX]);
  }
}

/// The sum of x y or of conj(x) y, for `N` entries.
template <class T>
T sumOfProducts(Index N, const T *X, Index IncX, bool Conjugate, const T *Y, Index IncY) {
#pragma clang fp reassociate(on)
  if constexpr (IsComplex<T>) {
    RealOf<T> ReRe = 0, ImIm = 0, ReIm = 0, ImRe = 0;
    for (Index I = 0; I < N; ++I) {
      const T A = X[I * IncX], B = Y[I * IncY];
      ReRe += A.Re * B.Re, ImIm += A.Im * B.Im, ReIm += A.Re * B.Im, ImRe += A.Im * B.Re;
    }
    return Conjugate ? T(ReRe + ImIm, ReIm - ImRe) : T(ReRe - ImIm, ReIm + ImRe);
  } else {
    T Sum = 0;
    for (Index I = 0; I < N; ++I)
      Sum += X[I * IncX] * Y[I * IncY];
    return Sum;
  }
}

/// The entries that two views without mirrors both store, off their diagonals
/// unless those are plain too.
template <class T> struct Overlap {
  const View<T> &A, &B;

  bool hasPlainDiagonal() const {
    return A.Form.Diag == Diagonal::Stored && B.Form.Diag == Diagonal::Stored;
  }

  Range rows(Index J) const {
    const Range OfA = A.storedRows(J, hasPlainDiagonal());
    const Range OfB = B.storedRows(J, hasPlainDiagonal());
    return {greatest(OfA.Begin, OfB.Begin), least(OfA.End, OfB.End)};
  }

  Index specialDiagonal() const { return hasPlainDiagonal() ? 0 : least(A.Rows, A.Cols); }
};

} // namespace detail

/// The real parts of a complex view, as they are stored.
template <class R> View<R> realParts(const View<Complex<R>> &X) {
  return {&X.Data->Re, X.Rows, X.Cols, 2 * X.RowStep, 2 * X.ColStep, X.Form, false};
}

template <class R> View<R> imaginaryParts(const View<Complex<R>> &X) {
  return {&X.Data->Im, X.Rows, X.Cols, 2 * X.RowStep, 2 * X.ColStep, X.Form, false};
}

/// Calls `Visit` on every stored entry of `X`, as it is in memory.
template <class T, class Visitor> LIGASE_INLINE void forEachStored(View<T> X, Visitor Visit) {
  if (!X.runsDownColumns())
    X = X.transposed();
  if (X.isContiguous())
    X = X.asOneColumn();
  for (Index J = 0; J < X.Cols; ++J) {
    const Range Rows = X.storedRows(J, X.storesDiagonal());
    T *Column = X.column(J);
    for (Index I = Rows.Begin; I < Rows.End; ++I)
      Visit(Column[I * X.RowStep]);
  }
}

/// Whether each stored entry `isJust` zero. Stops soon after the first that is not.
template <class T> LIGASE_OUTLINE bool isZero(View<T> X, bool IsLenient = false) {
  constexpr Index Together = 256;
  if (!X.runsDownColumns())
    X = X.transposed();
  for (Index J = 0; J < X.Cols; ++J) {
    const T *Column = X.column(J);
    auto [First, End] = X.storedRows(J, X.storesDiagonal());
    if (First < End && !isJust(Column[First * X.RowStep], 0, IsLenient))
      return false;
    for (; First < End; First += Together) {
      Index Found = 0;
      for (Index I = First; I < least(First + Together, End); ++I)
        Found |= !isJust(Column[I * X.RowStep], 0, IsLenient);
      if (Found)
        return false;
    }
  }
  return true;
}

/// For a test whose other outcome is a NaN, and not more work.
template <class T> LIGASE_INLINE bool seemsZero(const View<T> &X) { return isZero(X, true); }

template <class T> LIGASE_OUTLINE RealOf<T> largestMagnitude(const View<T> &X) {
  RealOf<T> Largest = 0;
  forEachStored(X, [&](T Entry) { Largest = greatest(Largest, magnitude(Entry)); });
  return Largest;
}

template <class T> T firstEntry(const View<T> &X) { return X.isEmpty() ? T(0) : X.raw(0, 0); }

/// With an increment of 0 a routine writes one place again and again, which is not the
/// linear map that its formula gives.
template <class T> LIGASE_INLINE void requireDistinctEntries(const View<T> &Y) {
  if (Y.Cols == 1 && Y.Rows > 1 && Y.RowStep == 0 && Y.isGeneral())
    stop("cannot differentiate a BLAS routine that overwrites a vector whose increment is 0");
}

/// Y := 0.
template <class T> LIGASE_OUTLINE void clear(const View<T> &Y) {
  requireDistinctEntries(Y);
  forEachStored(Y, [](T &Entry) { Entry = T(0); });
}

/// Y := alpha Y. As in BLAS, a zero `Alpha` does not read Y.
template <class T> LIGASE_OUTLINE void scaleEntries(const View<T> &Y, T Alpha) {
  if (isJust(Alpha, 0))
    return clear(Y);
  requireDistinctEntries(Y);
  Alpha = conjIf(Y.isConjugated(), Alpha);
  forEachStored(Y, [Alpha](T &Entry) { Entry = Alpha * Entry; });
}

template <class T> LIGASE_INLINE void scale(const View<T> &Y, T Alpha) {
  if (!isJust(Alpha, 1))
    scaleEntries(Y, Alpha);
}

/// Y := Y / By. A zero stays one, whatever the divisor.
template <class T> void divideEntries(const View<T> &Y, T By) {
  By = conjIf(Y.isConjugated(), By);
  forEachStored(Y, [By](T &Entry) { Entry = isJust(Entry, 0) ? Entry : Entry / By; });
}

template <class T> void clearImaginaryParts(const View<T> &Y) {
  if constexpr (IsComplex<T>)
    forEachStored(Y, [](T &Entry) { Entry.Im = 0; });
}

template <class T> void clearImaginaryDiagonal(const View<T> &Y) {
  if constexpr (IsComplex<T>)
    for (Index I = 0; I < least(Y.Rows, Y.Cols); ++I)
      Y.rawDiagonal(I).Im = 0;
}

/// Y(i, j) := New(i, j, Y(i, j)), for a general view. `New` may read any view but Y.
template <class T, class Function> LIGASE_INLINE void update(const View<T> Y, Function New) {
  for (Index J = 0; J < Y.Cols; ++J)
    for (Index I = 0; I < Y.Rows; ++I)
      Y.raw(I, J) = conjIf(Y.isConjugated(), T(New(I, J, Y.get(I, J))));
}

/// Y(i, j) := Value(i, j).
template <class T, class Function> LIGASE_INLINE void fill(const View<T> &Y, Function Value) {
  update(Y, [&](Index I, Index J, T) { return Value(I, J); });
}

/// Y(i, j) := Value.
template <class T> LIGASE_INLINE void put(const View<T> &Y, Index I, Index J, decltype(T()) Value) {
  Y.raw(I, J) = conjIf(Y.isConjugated(), Value);
}

/// Y += alpha X. Neither is packed.
template <class T> LIGASE_OUTLINE void add(View<T> Y, T Alpha, View<T> X) {
  if (Y.isEmpty() || isJust(Alpha, 0))
    return;
  if (Y.isMirrored()) {
    add(Y.triangle(), Alpha, X);
    return add(Y.reflection(), Alpha, X);
  }
  if (X.isMirrored()) {
    add(Y, Alpha, X.triangle());
    return add(Y, Alpha, X.reflection());
  }
  const bool Transpose = !Y.runsDownColumns(), Conjugate = Y.isConjugated();
  Y = Y.turned(Transpose, Conjugate), X = X.turned(Transpose, Conjugate);
  Alpha = conjIf(Conjugate, Alpha);
  if (Y.isContiguous() && X.isContiguous())
    Y = Y.asOneColumn(), X = X.asOneColumn();

  const detail::Overlap<T> Both{Y, X};
  for (Index J = 0; J < Y.Cols; ++J) {
    const auto [Begin, End] = Both.rows(J);
    detail::addRun(End - Begin, Alpha, &X.raw(Begin, J), X.RowStep, X.isConjugated(),
                   &Y.raw(Begin, J), Y.RowStep);
  }
  if (!Y.storesDiagonal() || X.Form.Diag == Diagonal::Zero)
    return;
  for (Index I = 0; I < Both.specialDiagonal(); ++I) {
    const T Term = Alpha * X.diagonal(I);
    Y.raw(I, I) += Y.Form.Diag == Diagonal::Real ? T(realPart(Term)) : Term;
  }
}

/// The sum of conj(X) Y over all entries. Neither is packed.
template <class T> LIGASE_OUTLINE T inner(View<T> X, View<T> Y) {
  if (Y.isMirrored())
    return inner(X, Y.triangle()) + inner(X, Y.reflection());
  if (X.isMirrored())
    return inner(X.triangle(), Y) + inner(X.reflection(), Y);
  const bool Transpose = !Y.runsDownColumns(), Conjugate = Y.isConjugated();
  Y = Y.turned(Transpose, Conjugate), X = X.turned(Transpose, Conjugate);

  const detail::Overlap<T> Both{X, Y};
  T Sum = 0;
  for (Index J = 0; J < Y.Cols; ++J) {
    const auto [Begin, End] = Both.rows(J);
    Sum += detail::sumOfProducts(End - Begin, &X.raw(Begin, J), X.RowStep, !X.isConjugated(),
                                 &Y.raw(Begin, J), Y.RowStep);
  }
  if (X.Form.Diag != Diagonal::Zero && Y.Form.Diag != Diagonal::Zero)
    for (Index I = 0; I < Both.specialDiagonal(); ++I)
      Sum += conj(X.diagonal(I)) * Y.diagonal(I);
  return conjIf(Conjugate, Sum);
}

/// The Euclidean length.
template <class T> RealOf<T> magnitude(const View<T> &X) {
  return __builtin_elementwise_sqrt(realPart(inner(X, X)));
}

/// Y += alpha M s, for a scalar s.
template <class T>
LIGASE_INLINE void addMultiple(Context &, const View<T> &Y, T Alpha, const View<T> &M,
                               const View<T> &S) {
  add(Y, Alpha * S.get(0, 0), M);
}

/// s += alpha <M, X>: the transpose of `addMultiple`.
template <class T>
LIGASE_INLINE void addInner(Context &, const View<T> &S, T Alpha, const View<T> &M,
                            const View<T> &X) {
  S.raw(0, 0) += conjIf(S.isConjugated(), Alpha * inner(M, X));
}

/// `X` written out as a general column-major matrix.
template <class T> LIGASE_OUTLINE View<T> expanded(Scratch &Room, const View<T> &X) {
  const View<T> Result = Room.zeros<T>(X.Rows, X.Cols);
  add(Result, T(1), X);
  return Result;
}

template <class T> View<T> identity(Scratch &Room, Index Rows, Index Cols) {
  const View<T> Result = Room.zeros<T>(Rows, Cols);
  forEachStored(Result.diagonalVector(), [](T &Entry) { Entry = T(1); });
  return Result;
}

/// `Map` applied to every entry of `X`.
template <class T, class Function> View<T> mapped(Scratch &Room, const View<T> &X, Function Map) {
  const View<T> Result = expanded(Room, X);
  forEachStored(Result, [Map](T &Entry) { Entry = Map(Entry); });
  return Result;
}

} // namespace ligase::rt

#endif

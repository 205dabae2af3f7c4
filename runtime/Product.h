// The matrix product, on views of any structure. Structure is peeled off by
// halving, so that nearly all the flops are the library's general products and
// a triangle costs half of a square.
#ifndef LIGASE_RUNTIME_PRODUCT_H
#define LIGASE_RUNTIME_PRODUCT_H

#include "Entrywise.h"
#include "SmallProduct.h"

namespace ligase::rt {

template <class T> void addProduct(Context &Ctx, View<T> C, T Alpha, View<T> A, View<T> B);

namespace detail {

/// Structured blocks up to this order are treated as squares.
constexpr Index LeafOrder = 32;

/// A vector as the library can take it: not conjugated, and with a step.
template <class T> View<T> libraryVector(Scratch &Room, const View<T> &X) {
  return X.isConjugated() || X.RowStep == 0 ? expanded(Room, X) : X;
}

template <class T> LibraryMatrix<T> libraryMatrix(Scratch &Room, const View<T> &A) {
  const LibraryMatrix<T> Direct(A);
  return Direct.Trans ? Direct : LibraryMatrix<T>(expanded(Room, A));
}

/// y += alpha A x.
template <class T>
void addMatrixVector(Context &Ctx, const View<T> &Y, T Alpha, const View<T> &A, const View<T> &X) {
  Scratch Room(Ctx);
  // The library cannot conjugate A alone, but conj(A) x = conj(A conj(x)).
  const bool Conjugate = A.isConjugated() && !LibraryMatrix<T>(A).Trans;
  const LibraryMatrix<T> M = libraryMatrix(Room, A.turned(false, Conjugate));
  const View<T> V = libraryVector(Room, X.turned(false, Conjugate));
  const bool IsDirect = Y.isConjugated() == Conjugate;
  const View<T> Sum = IsDirect ? Y : Room.zeros<T>(Y.Rows, 1);
  const T Factor = conjIf(Conjugate, Alpha), One = 1;
  library::gemv(M.Trans, M.Stored.Rows, M.Stored.Cols, &Factor, M.Stored.Data, M.stride(),
                lowestAddress(V), V.RowStep, &One, lowestAddress(Sum), Sum.RowStep);
  if (!IsDirect)
    add(Y, T(1), Sum.turned(false, Conjugate));
}

/// C += alpha x y', for a plain column-major C.
template <class T>
void addRankOne(Context &Ctx, const View<T> &C, T Alpha, const View<T> &X, const View<T> &Y) {
  Scratch Room(Ctx);
  const View<T> U = libraryVector(Room, X), V = libraryVector(Room, Y);
  if constexpr (IsComplex<T>)
    library::geru(C.Rows, C.Cols, &Alpha, lowestAddress(U), U.RowStep, lowestAddress(V), V.RowStep,
                  C.Data, C.ColStep);
  else
    library::ger(C.Rows, C.Cols, &Alpha, lowestAddress(U), U.RowStep, lowestAddress(V), V.RowStep,
                 C.Data, C.ColStep);
}

/// C += alpha A B, all three general.
template <class T> void addGeneralProduct(Context &Ctx, View<T> C, T Alpha, View<T> A, View<T> B) {
  if (C.Rows == 1 && C.Cols == 1)
    return addInner(C, Alpha, A.adjoint(), B);
  if (!C.runsDownColumns()) {
    const View<T> Left = B.transposed();
    C = C.transposed(), B = A.transposed(), A = Left;
  }
  if constexpr (!IsComplex<T>)
    if (addSmallProduct(C, Alpha, A, B))
      return;
  if (C.Cols == 1)
    return A.Cols == 1 ? addMultiple(C, Alpha, A, B) : addMatrixVector(Ctx, C, Alpha, A, B);
  if (C.isConjugated())
    C = C.conjugated(), A = A.conjugated(), B = B.conjugated(), Alpha = conj(Alpha);
  if (A.Cols == 1)
    return addRankOne(Ctx, C, Alpha, A, B.transposed());
  Scratch Room(Ctx);
  const LibraryMatrix<T> L = libraryMatrix(Room, A), R = libraryMatrix(Room, B);
  const T One = 1;
  library::gemm(L.Trans, R.Trans, C.Rows, C.Cols, A.Cols, &Alpha, L.Stored.Data, L.stride(),
                R.Stored.Data, R.stride(), &One, C.Data, C.ColStep);
}

/// C += alpha A B, for a structured square A.
///
///   | C1 |    | A11 A12 | | B1 |     one of A12 and A21 is stored; the other
///   | C2 | += | A21 A22 | | B2 |     is zero or its mirror image
template <class T>
void addStructuredProduct(Context &Ctx, const View<T> &C, T Alpha, const View<T> &A,
                          const View<T> &B) {
  if (A.Rows <= LeafOrder) {
    Scratch Room(Ctx);
    return addProduct(Ctx, C, Alpha, expanded(Room, A), B);
  }
  const auto [First, Second] = Halves(A.Rows);
  const bool IsLower = A.Form.Stored == Part::Lower;
  const Range Rows = IsLower ? Second : First, Cols = IsLower ? First : Second;
  const View<T> Corner = A.block(Rows, Cols);
  addStructuredProduct(Ctx, C.rows(First), Alpha, A.diagonalBlock(First), B.rows(First));
  addProduct(Ctx, C.rows(Rows), Alpha, Corner, B.rows(Cols));
  if (A.isMirrored())
    addProduct(Ctx, C.rows(Cols), Alpha, Corner.turned(true, A.Form.Other == Mirror::Hermitian),
               B.rows(Rows));
  addStructuredProduct(Ctx, C.rows(Second), Alpha, A.diagonalBlock(Second), B.rows(Second));
}

/// tri(C) += alpha x y', in one pass over a triangle that runs down its columns.
template <class T>
void addRankOneToTriangle(const View<T> &C, T Alpha, const View<T> &X, const View<T> &Y) {
  const bool IsPlain = C.Form.Diag == Diagonal::Stored;
  for (Index J = 0; J < C.Cols; ++J) {
    const auto [Begin, End] = C.storedRows(J, IsPlain);
    const T Factor = conjIf(C.isConjugated(), Alpha * Y.get(J, 0));
    addRun(End - Begin, Factor, &X.raw(Begin, 0), X.RowStep, X.isConjugated() != C.isConjugated(),
           &C.raw(Begin, J), C.RowStep);
    if (C.Form.Diag == Diagonal::Real)
      C.raw(J, J) += T(realPart(Alpha * X.get(J, 0) * Y.get(J, 0)));
  }
}

/// tri(C) += alpha A B, for a triangle C and general factors.
template <class T>
void addProductToTriangle(Context &Ctx, const View<T> &C, T Alpha, const View<T> &A,
                          const View<T> &B) {
  if (!C.runsDownColumns())
    return addProductToTriangle(Ctx, C.transposed(), Alpha, B.transposed(), A.transposed());
  if (A.Cols == 1)
    return addRankOneToTriangle(C, Alpha, A, B.transposed());
  if (C.Rows <= LeafOrder) {
    Scratch Room(Ctx);
    const View<T> Square = Room.zeros<T>(C.Rows, C.Cols).turned(false, C.isConjugated());
    addProduct(Ctx, Square, Alpha, A, B);
    return add(C, T(1), Square);
  }
  const auto [First, Second] = Halves(C.Rows);
  const bool IsLower = C.Form.Stored == Part::Lower;
  const Range Rows = IsLower ? Second : First, Cols = IsLower ? First : Second;
  addProductToTriangle(Ctx, C.diagonalBlock(First), Alpha, A.rows(First), B.columns(First));
  addProduct(Ctx, C.block(Rows, Cols), Alpha, A.rows(Rows), B.columns(Cols));
  addProductToTriangle(Ctx, C.diagonalBlock(Second), Alpha, A.rows(Second), B.columns(Second));
}

} // namespace detail

/// C += alpha A B.
template <class T>
LIGASE_OUTLINE void addProduct(Context &Ctx, View<T> C, T Alpha, View<T> A, View<T> B) {
  if (C.isEmpty() || A.Cols <= 0 || Alpha == T(0))
    return;
  const int Structured = !A.isGeneral() + !B.isGeneral() + !C.isGeneral();
  if (Structured == 0)
    return detail::addGeneralProduct(Ctx, C, Alpha, A, B);
  if (Structured > 1) {
    Scratch Room(Ctx);
    if (A.isGeneral())
      return addProduct(Ctx, C, Alpha, A, expanded(Room, B));
    return addProduct(Ctx, C, Alpha, expanded(Room, A), B);
  }
  if (!A.isGeneral())
    return detail::addStructuredProduct(Ctx, C, Alpha, A, B);
  if (!B.isGeneral())
    return detail::addStructuredProduct(Ctx, C.transposed(), Alpha, B.transposed(), A.transposed());
  detail::addProductToTriangle(Ctx, C.triangle(), Alpha, A, B);
  if (C.isMirrored())
    detail::addProductToTriangle(Ctx, C.reflection(), Alpha, A, B);
}

// Expressions without tangents, computed into temporaries.

template <class T> View<T> constant(Scratch &Room, T Value) {
  const View<T> Result = Room.uninitialized<T>(1, 1);
  Result.raw(0, 0) = Value;
  return Result;
}

template <class T> View<T> product(Scratch &Room, const View<T> &A, const View<T> &B) {
  const View<T> Result = Room.zeros<T>(A.Rows, B.Cols);
  addProduct(Room.context(), Result, T(1), A, B);
  return Result;
}

template <class T> View<T> scaled(Scratch &Room, T Alpha, const View<T> &X) {
  const View<T> Result = Room.zeros<T>(X.Rows, X.Cols);
  add(Result, Alpha, X);
  return Result;
}

template <class T> View<T> sum(Scratch &Room, const View<T> &A, const View<T> &B) {
  const View<T> Result = expanded(Room, A);
  add(Result, T(1), B);
  return Result;
}

} // namespace ligase::rt

#endif

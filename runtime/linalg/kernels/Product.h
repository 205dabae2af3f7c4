// The matrix product, on views of any structure. Structure is peeled off by
// halving, so that nearly all the flops are the library's general products and
// a triangle costs half of a square.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_PRODUCT_H
#define LIGASE_RUNTIME_LINALG_KERNELS_PRODUCT_H

#include "linalg/kernels/Columnwise.h"
#include "linalg/kernels/Small.h"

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
    return addInner(Ctx, C, Alpha, A.adjoint(), B);
  if (!C.runsDownColumns()) {
    const View<T> Left = B.transposed();
    C = C.transposed(), B = A.transposed(), A = Left;
  }
  if constexpr (!IsComplex<T>)
    if (addSmallProduct(C, Alpha, A, B))
      return;
  if (C.Cols == 1)
    return A.Cols == 1 ? addMultiple(Ctx, C, Alpha, A, B) : addMatrixVector(Ctx, C, Alpha, A, B);
  if (!isColumnMajor(C)) {
    Scratch Room(Ctx);
    const View<T> Sum = Room.zeros<T>(C.Rows, C.Cols);
    addProduct(Ctx, Sum, Alpha, A, B);
    return add(C, T(1), Sum);
  }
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

/// The stored block of a trapezoid that lies outside its leading square.
struct Overhang {
  Range Square, Rows, Cols;

  template <class T> explicit Overhang(const View<T> &A) : Square{0, least(A.Rows, A.Cols)} {
    const bool IsLower = A.Form.Stored == Part::Lower;
    Rows = IsLower ? Range{Square.End, A.Rows} : Square;
    Cols = IsLower ? Square : Range{Square.End, A.Cols};
  }
};

/// C += alpha A B, for a structured A.
///
///   | C1 |    | A11 A12 | | B1 |     one of A12 and A21 is stored; the other
///   | C2 | += | A21 A22 | | B2 |     is zero or its mirror image
template <class T>
void addStructuredProduct(Context &Ctx, const View<T> &C, T Alpha, const View<T> &A,
                          const View<T> &B) {
  if (A.isNarrow())
    return addNarrowProduct(C, Alpha, A, B);
  if (A.Rows != A.Cols) {
    const auto [Square, Rows, Cols] = Overhang(A);
    addProduct(Ctx, C.rows(Square), Alpha, A.diagonalBlock(Square), B.rows(Square));
    return addProduct(Ctx, C.rows(Rows), Alpha, A.block(Rows, Cols), B.rows(Cols));
  }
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

/// C += alpha A B in the entries that C stores, for general factors.
template <class T>
void addProductToPart(Context &Ctx, const View<T> &C, T Alpha, const View<T> &A, const View<T> &B) {
  if (!C.runsDownColumns())
    return addProductToPart(Ctx, C.transposed(), Alpha, B.transposed(), A.transposed());
  if (A.Cols == 1 || C.isNarrow())
    return addProductByColumns(C, Alpha, A, B);
  if (C.Rows != C.Cols) {
    const auto [Square, Rows, Cols] = Overhang(C);
    addProduct(Ctx, C.diagonalBlock(Square), Alpha, A.rows(Square), B.columns(Square));
    return addProduct(Ctx, C.block(Rows, Cols), Alpha, A.rows(Rows), B.columns(Cols));
  }
  if (C.Rows <= LeafOrder) {
    Scratch Room(Ctx);
    const View<T> Square = Room.zeros<T>(C.Rows, C.Cols).turned(false, C.isConjugated());
    addProduct(Ctx, Square, Alpha, A, B);
    return add(C, T(1), Square);
  }
  const auto [First, Second] = Halves(C.Rows);
  const bool IsLower = C.Form.Stored == Part::Lower;
  const Range Rows = IsLower ? Second : First, Cols = IsLower ? First : Second;
  addProductToPart(Ctx, C.diagonalBlock(First), Alpha, A.rows(First), B.columns(First));
  addProduct(Ctx, C.block(Rows, Cols), Alpha, A.rows(Rows), B.columns(Cols));
  addProductToPart(Ctx, C.diagonalBlock(Second), Alpha, A.rows(Second), B.columns(Second));
}

} // namespace detail

/// C += alpha A B.
template <class T>
LIGASE_OUTLINE void addProduct(Context &Ctx, View<T> C, T Alpha, View<T> A, View<T> B) {
  if (C.isEmpty() || A.Cols <= 0 || isJust(Alpha, 0))
    return;
  const int Structured = !A.isGeneral() + !B.isGeneral() + !C.isGeneral();
  if (Structured == 0)
    return detail::addGeneralProduct(Ctx, C, Alpha, A, B);
  if (Structured > 1) {
    Scratch Room(Ctx);
    if (A.isGeneral() || (A.isNarrow() && !B.isGeneral()))
      return addProduct(Ctx, C, Alpha, A, expanded(Room, B));
    return addProduct(Ctx, C, Alpha, expanded(Room, A), B);
  }
  if (!A.isGeneral())
    return detail::addStructuredProduct(Ctx, C, Alpha, A, B);
  if (!B.isGeneral())
    return detail::addStructuredProduct(Ctx, C.transposed(), Alpha, B.transposed(), A.transposed());
  detail::addProductToPart(Ctx, C.triangle(), Alpha, A, B);
  if (C.isMirrored())
    detail::addProductToPart(Ctx, C.reflection(), Alpha, A, B);
}

// Expressions without tangents are computed into temporaries.

template <class T> View<T> constant(Scratch &Room, T Value) {
  const View<T> Result = Room.uninitialized<T>(1, 1);
  Result.raw(0, 0) = Value;
  return Result;
}

template <class T>
LIGASE_OUTLINE View<T> product(Scratch &Room, const View<T> &A, const View<T> &B) {
  const View<T> Result = Room.zeros<T>(A.Rows, B.Cols);
  addProduct(Room.context(), Result, T(1), A, B);
  return Result;
}

/// Y += alpha A B s, for a scalar s.
template <class T>
LIGASE_INLINE void addMultiple(Context &Ctx, const View<T> &Y, T Alpha, const View<T> &A,
                               const View<T> &B, const View<T> &S) {
  addProduct(Ctx, Y, Alpha * S.get(0, 0), A, B);
}

/// s += alpha <A B, X>, which is <A, X B^H>. The smaller of the two products is formed.
template <class T>
LIGASE_OUTLINE void addInner(Context &Ctx, const View<T> &S, T Alpha, const View<T> &A,
                             const View<T> &B, const View<T> &X) {
  Scratch Room(Ctx);
  if (A.isGeneral() && B.isGeneral() && (X.isNarrow() || A.Cols < X.Cols))
    addInner(Ctx, S, Alpha, A, product(Room, X, B.adjoint()));
  else
    addInner(Ctx, S, Alpha, product(Room, A, B), X);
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

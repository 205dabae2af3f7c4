// The products and triangular solves of the runtime's own BLAS, on general views.
#ifndef LIGASE_RUNTIME_LINALG_OWN_PRODUCTS_H
#define LIGASE_RUNTIME_LINALG_OWN_PRODUCTS_H

#include "linalg/kernels/Entrywise.h"

namespace ligase::rt::own {

/// y += alpha x, for columns. `Y` is not conjugated.
template <class T> LIGASE_INLINE void addColumn(const View<T> &Y, T Alpha, const View<T> &X) {
  if (X.RowStep == 1 && Y.RowStep == 1 && !X.isConjugated()) {
    for (Index I = 0; I < Y.Rows; ++I)
      Y.Data[I] += Alpha * X.Data[I];
    return;
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (Index I = 0; I < Y.Rows; ++I)
    Y.raw(I, 0) += Alpha * X.get(I, 0);
}

/// A row times a column that is not conjugated.
template <class T> LIGASE_INLINE T rowTimes(const View<T> &Row, const View<T> &X) {
  if (Row.ColStep == 1 && X.RowStep == 1)
    return detail::sumOfProducts(X.Rows, Row.Data, 1, Row.isConjugated(), X.Data, 1);
  return detail::sumOfProducts(X.Rows, Row.Data, Row.ColStep, Row.isConjugated(), X.Data,
                               X.RowStep);
}

/// y += alpha A x.
template <class T>
LIGASE_OUTLINE void addMatrixVector(const View<T> &Y, T Alpha, const View<T> &A, const View<T> &X) {
  if (A.RowStep == 1)
    for (Index J = 0; J < A.Cols; ++J)
      addColumn(Y, Alpha * X.get(J, 0), A.columns({J, J + 1}));
  else
    for (Index I = 0; I < A.Rows; ++I)
      Y.raw(I, 0) += Alpha * rowTimes(A.rows({I, I + 1}), X);
}

/// A few rows of a matrix, packed column by column. Complex entries are split into their parts.
template <class T> class Strip {
public:
  static constexpr Index Height = 64 / sizeof(T), Length = 256, Width = 3;

  /// Rows that `A` lacks repeat its last.
  LIGASE_INLINE explicit Strip(const View<T> A) : Count(A.Cols) {
    const R Sign = A.isConjugated() ? -1 : 1;
    Index Offsets[Height];
    for (Index I = 0; I < Height; ++I)
      Offsets[I] = least(I, A.Rows - 1) * A.RowStep;
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index K = 0; K < Count; ++K) {
      Column Re, Im;
#pragma clang loop unroll(full)
      for (Index I = 0; I < Height; ++I) {
        const T Entry = A.Data[Offsets[I] + K * A.ColStep];
        Re[I] = realPart(Entry), Im[I] = Sign * imaginaryPart(Entry);
      }
      Packed[K][0] = Re;
      if constexpr (IsComplex<T>)
        Packed[K][1] = Im;
    }
  }

  /// C += alpha A B, for at most `Width` columns, whose sums stay in registers.
  LIGASE_INLINE void addProduct(const View<T> C, T Alpha, const View<T> B) const {
    const R Sign = B.isConjugated() ? -1 : 1;
    Column Re[Width] = {}, Im[Width] = {};
    const T *Factors[Width];
#pragma clang loop unroll(full)
    for (Index J = 0; J < Width; ++J)
      Factors[J] = &B.raw(0, least(J, B.Cols - 1));
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index K = 0; K < Count; ++K)
#pragma clang loop unroll(full)
      for (Index J = 0; J < Width; ++J) {
        const T Factor = Factors[J][K * B.RowStep];
        Re[J] += Packed[K][0] * realPart(Factor);
        if constexpr (IsComplex<T>) {
          Re[J] -= Packed[K][1] * (Sign * Factor.Im);
          Im[J] += Packed[K][0] * (Sign * Factor.Im);
          Im[J] += Packed[K][1] * Factor.Re;
        }
      }
#pragma clang loop unroll(full)
    for (Index J = 0; J < Width; ++J)
      if (J < C.Cols)
        addTo(C.columns({J, J + 1}), Alpha, Re[J], Im[J]);
  }

private:
  using R = RealOf<T>;
  using Column __attribute__((vector_size(Height * sizeof(R)), aligned(sizeof(R)))) = R;

  static LIGASE_INLINE void addTo(const View<T> C, T Alpha, const Column &Re, const Column &Im) {
    if constexpr (!IsComplex<T>)
      if (C.Rows == Height && C.RowStep == 1) {
        *reinterpret_cast<Column *>(C.Data) += Alpha * Re;
        return;
      }
#pragma clang loop unroll(full)
    for (Index I = 0; I < Height; ++I) {
      T Sum = Re[I];
      if constexpr (IsComplex<T>)
        Sum.Im = Im[I];
      if (I < C.Rows)
        C.raw(I, 0) += Alpha * Sum;
    }
  }

  alignas(64) Column Packed[Length][IsComplex<T> ? 2 : 1];
  Index Count;
};

/// C += alpha A B.
template <class T>
LIGASE_OUTLINE void addProduct(const View<T> C, T Alpha, const View<T> A, const View<T> B) {
  using Rows = Strip<T>;
  for (Index First = 0; First < A.Cols; First += Rows::Length)
    for (Index Top = 0; Top < C.Rows; Top += Rows::Height) {
      const Range Along = {First, least(First + Rows::Length, A.Cols)};
      const Range Down = {Top, least(Top + Rows::Height, C.Rows)};
      const Rows Packed(A.block(Down, Along));
      for (Index J = 0; J < C.Cols; J += Rows::Width) {
        const Range Across = {J, least(J + Rows::Width, C.Cols)};
        Packed.addProduct(C.block(Down, Across), Alpha, B.block(Along, Across));
      }
    }
}

/// Triangles up to this order are treated as squares, on the stack.
constexpr Index LeafOrder = 24;

/// C += alpha A B, for the symmetric matrix whose lower triangle `A` holds.
template <class T>
LIGASE_OUTLINE void addSymmetricProduct(const View<T> &C, T Alpha, const View<T> &A,
                                        const View<T> &B) {
  if (A.Rows <= LeafOrder) {
    T Entries[LeafOrder * LeafOrder];
    const View<T> Square = {Entries, A.Rows, A.Rows, 1, LeafOrder, {}, false};
    for (Index J = 0; J < A.Rows; ++J)
      for (Index I = J; I < A.Rows; ++I)
        Square.raw(I, J) = Square.raw(J, I) = A.raw(I, J);
    return own::addProduct(C, Alpha, Square, B);
  }
  const auto [First, Second] = Halves(A.Rows);
  addSymmetricProduct(C.rows(First), Alpha, A.diagonalBlock(First), B.rows(First));
  own::addProduct(C.rows(Second), Alpha, A.block(Second, First), B.rows(First));
  own::addProduct(C.rows(First), Alpha, A.block(Second, First).transposed(), B.rows(Second));
  addSymmetricProduct(C.rows(Second), Alpha, A.diagonalBlock(Second), B.rows(Second));
}

/// C += alpha A B, in the lower triangle of the square C.
template <class T>
LIGASE_OUTLINE void addProductToLower(const View<T> &C, T Alpha, const View<T> &A,
                                      const View<T> &B) {
  if (C.Rows <= LeafOrder) {
    T Entries[LeafOrder * LeafOrder] = {};
    const View<T> Square = {Entries, C.Rows, C.Rows, 1, LeafOrder, {}, false};
    own::addProduct(Square, Alpha, A, B);
    for (Index J = 0; J < C.Rows; ++J)
      for (Index I = J; I < C.Rows; ++I)
        C.raw(I, J) += Square.raw(I, J);
    return;
  }
  const auto [First, Second] = Halves(C.Rows);
  addProductToLower(C.diagonalBlock(First), Alpha, A.rows(First), B.columns(First));
  own::addProduct(C.block(Second, First), Alpha, A.rows(Second), B.columns(First));
  addProductToLower(C.diagonalBlock(Second), Alpha, A.rows(Second), B.columns(Second));
}

/// x := inv(A) x or x := A x, for a triangle A.
template <class T>
LIGASE_OUTLINE void applyTriangleToVector(bool Inverse, const View<T> &X, const View<T> &A) {
  const Index N = A.Rows;
  const bool IsLower = A.Form.Stored == Part::Lower;
  for (Index Done = 0; Done < N; ++Done) {
    const Index I = IsLower == Inverse ? Done : N - 1 - Done;
    const Range Before = {0, I}, After = {I + 1, N}, Own = {I, I + 1};
    T &Entry = X.raw(I, 0);
    if (A.RowStep == 1) {
      const Range Rows = IsLower ? After : Before;
      const T Factor = Inverse ? Entry / A.diagonal(I) : Entry;
      addColumn(X.rows(Rows), Inverse ? -Factor : Factor, A.block(Rows, Own));
      Entry = Inverse ? Factor : A.diagonal(I) * Factor;
    } else {
      const Range Cols = IsLower ? Before : After;
      const T Sum = rowTimes(A.block(Own, Cols), X.rows(Cols));
      Entry = Inverse ? (Entry - Sum) / A.diagonal(I) : A.diagonal(I) * Entry + Sum;
    }
  }
}

/// The same for a matrix X. Halving leaves most of the flops to `addProduct`.
template <class T>
LIGASE_OUTLINE void applyTriangle(bool Inverse, const View<T> &X, const View<T> &A) {
  if (A.Rows <= 16 || X.Cols == 1) {
    for (Index J = 0; J < X.Cols; ++J)
      applyTriangleToVector(Inverse, X.columns({J, J + 1}), A);
    return;
  }
  const auto [First, Second] = Halves(A.Rows);
  const bool IsLower = A.Form.Stored == Part::Lower;
  const Range From = IsLower ? First : Second, To = IsLower ? Second : First;
  const Range Early = Inverse ? From : To, Late = Inverse ? To : From;
  applyTriangle(Inverse, X.rows(Early), A.diagonalBlock(Early));
  own::addProduct(X.rows(To), T(Inverse ? -1 : 1), A.block(To, From), X.rows(From));
  applyTriangle(Inverse, X.rows(Late), A.diagonalBlock(Late));
}

} // namespace ligase::rt::own

#endif

// The shapes of Formula.td, and where each puts its entries in memory.
#ifndef LIGASE_RUNTIME_LINALG_SHAPES_H
#define LIGASE_RUNTIME_LINALG_SHAPES_H

#include "linalg/View.h"

namespace ligase::rt {

enum class Storage : uint8_t { Vector, AscendingVector, Dense, Band, Packed };

struct Shape {
  Storage Kind;
  Index Rows, Cols;
  Structure Form;
  /// The diagonals that band storage has room for. `Above` is also where pivots start.
  Index Below = 0, Above = 0;
  /// In row-major order CBLAS keeps each row of a band together, and LAPACKE mostly each diagonal.
  bool IsByRows = false;

  LIGASE_INLINE bool isByDiagonals(Layout Order) const {
    return Order == Layout::LapackeRowMajor && !IsByRows;
  }

  LIGASE_INLINE Shape turned(bool Transpose, bool) const {
    return Transpose ? Shape{Kind, Cols, Rows, Form} : *this;
  }

  /// The array that holds a matrix, as lines that lie a leading dimension apart.
  struct Lines {
    Index Length, Count;
  };

  LIGASE_INLINE Lines lines(Layout Order) const {
    const Index Width = Below + Above + 1;
    if (Kind == Storage::Packed)
      return {Rows * (Rows + 1) / 2, 1};
    if (Kind == Storage::Dense)
      return Order == Layout::ColumnMajor ? Lines{Rows, Cols} : Lines{Cols, Rows};
    if (isByDiagonals(Order))
      return {Cols, Width};
    return {Width, Order == Layout::ColumnMajor ? Cols : Rows};
  }

  /// The view of an array at `Data`, with the increment or leading dimension `Step`.
  template <class T> LIGASE_INLINE View<T> at(T *Data, Index Step, Layout Order) const {
    const bool IsRowMajor = Order != Layout::ColumnMajor;
    if (Kind == Storage::Dense)
      return {Data, Rows, Cols, IsRowMajor ? Step : 1, IsRowMajor ? 1 : Step, Form, false};
    if (Kind == Storage::Packed) {
      Structure Packed = Form;
      Packed.Packed =
          (Form.Stored == Part::Upper) != IsRowMajor ? Packing::Growing : Packing::Shrinking;
      return {Data, Rows, Cols, !IsRowMajor, IsRowMajor, Packed, false};
    }
    if (Kind != Storage::Band)
      return {Step < 0 && Rows > 0 ? Data - (Rows - 1) * Step : Data, Rows, 1, Step, 1, {}, false};
    if (isByDiagonals(Order))
      return {Data + Above * Step, Rows, Cols, Step, 1 - Step, Form, false};
    if (IsRowMajor)
      return {Data + Below, Rows, Cols, Step - 1, 1, Form, false};
    return {Data + Above, Rows, Cols, 1, Step - 1, Form, false};
  }
};

namespace shapes {

LIGASE_INLINE Part partOf(Index Uplo) {
  return Uplo == 'L' || Uplo == 'M' ? Part::Lower : Part::Upper;
}

LIGASE_INLINE Shape vector(Index N) { return {Storage::Vector, greatest<Index>(N, 0), 1, {}}; }
LIGASE_INLINE Shape ascendingVector(Index N) {
  return {Storage::AscendingVector, greatest<Index>(N, 0), 1, {}};
}
LIGASE_INLINE Shape matrix(Index M, Index N) { return {Storage::Dense, M, N, {}}; }

LIGASE_INLINE Shape square(Index N, Index Uplo, Mirror Other, Diagonal Diag) {
  return {Storage::Dense, N, N, {partOf(Uplo), Other, Diag}};
}
LIGASE_INLINE Shape triangular(Index N, Index Uplo, Index Diag) {
  return square(N, Uplo, Mirror::None, Diag == 'U' ? Diagonal::Unit : Diagonal::Stored);
}
LIGASE_INLINE Shape triangle(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::None, Diagonal::Stored);
}
LIGASE_INLINE Shape realDiagonalTriangle(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::None, Diagonal::Real);
}
LIGASE_INLINE Shape symmetric(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::Symmetric, Diagonal::Stored);
}
LIGASE_INLINE Shape hermitian(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::Hermitian, Diagonal::Real);
}

LIGASE_INLINE Shape packed(Shape S) { return {Storage::Packed, S.Rows, S.Cols, S.Form}; }

LIGASE_INLINE Shape band(Shape S, Index Below, Index Above) {
  S.Kind = Storage::Band;
  S.Below = S.Form.Stored == Part::Upper ? 0 : Below;
  S.Above = S.Form.Stored == Part::Lower ? 0 : Above;
  if (S.Form.Stored == Part::Full)
    S.Form.Stored = Part::Band;
  S.Form.Below = uint32_t(least<Index>(S.Below, Structure::Unlimited - 1));
  S.Form.Above = uint32_t(least<Index>(S.Above, Structure::Unlimited - 1));
  return S;
}

LIGASE_INLINE Shape byRows(Shape S) {
  S.IsByRows = true;
  return S;
}

/// A band with room for more diagonals on top.
LIGASE_INLINE Shape withFillIn(Shape S, Index Diagonals) {
  S.Above += Diagonals;
  return S;
}

LIGASE_INLINE Shape trapezoid(Index M, Index N, Index Uplo) {
  return {Storage::Dense, M, N, {Uplo == 'L' || Uplo == 'U' ? partOf(Uplo) : Part::Full}};
}

/// The kinds of matrix that LAPACK scales.
LIGASE_INLINE Shape ofType(Index Type, Index M, Index N, Index Below, Index Above) {
  if (Type == 'B' || Type == 'Q')
    return band(trapezoid(M, N, Type == 'B' ? 'L' : 'U'), Below, Above);
  if (Type == 'Z')
    return withFillIn(band(matrix(M, N), Below, Above), Below);
  if (Type == 'H')
    return {Storage::Dense, M, N, {Part::Band, Mirror::None, Diagonal::Stored, Packing::None, 1}};
  return trapezoid(M, N, Type);
}

/// The pivots of the rows `First` to `Last`, counted from 1.
LIGASE_INLINE Shape interchanges(Index First, Index Last) {
  return {Storage::Vector, greatest<Index>(Last - First + 1, 0), 1, {}, 0, First - 1};
}

} // namespace shapes

} // namespace ligase::rt

#endif

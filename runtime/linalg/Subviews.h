// The subviews of Formula.td: other views of what a view stores. Only `conjugatedIf` takes a packed
// one.
#ifndef LIGASE_RUNTIME_LINALG_SUBVIEWS_H
#define LIGASE_RUNTIME_LINALG_SUBVIEWS_H

#include "linalg/View.h"

namespace ligase::rt::subviews {

/// The tangent of an inactive operand has no data, and neither has a block of it.
template <class T> View<T> block(const View<T> &X, Index Row, Index Col, Index Rows, Index Cols) {
  Row = X.Data ? Row : 0, Col = X.Data ? Col : 0;
  return X.block({Row, Row + Rows}, {Col, Col + Cols});
}

template <class T> View<T> at(const View<T> &X, Index Row, Index Col) {
  return X.block({Row, Row + 1}, {Col, Col + 1});
}

template <class T> View<T> upsideDown(View<T> X) {
  X.Data += (X.Rows - 1) * X.RowStep, X.RowStep = -X.RowStep;
  return X;
}

/// The memory of `X` as a general matrix, with its rows and columns in the opposite order if
/// `Condition` holds.
template <class T> View<T> reversedIf(const View<T> &X, bool Condition) {
  return (Condition && X.Data ? upsideDown(upsideDown(X).transposed()).transposed() : X).with({});
}

template <class T> View<T> diagonal(const View<T> &X) { return X.diagonalVector(); }
template <class T> View<T> lower(const View<T> &X) { return X.half(Part::Lower, Diagonal::Stored); }
template <class T> View<T> upper(const View<T> &X) { return X.half(Part::Upper, Diagonal::Stored); }
template <class T> View<T> unitLower(const View<T> &X) {
  return X.half(Part::Lower, Diagonal::Unit);
}
template <class T> View<T> strictLower(const View<T> &X) {
  return X.half(Part::Lower, Diagonal::Zero);
}
template <class T> View<T> strictUpper(const View<T> &X) {
  return X.half(Part::Upper, Diagonal::Zero);
}

template <class T> View<T> asHermitian(const View<T> &Triangle) {
  return Triangle.half(Triangle.Form.Stored, Diagonal::Real, Mirror::Hermitian);
}

template <class T> View<T> broadcast(const View<T> &Scalar, Index Rows, Index Cols) {
  return {Scalar.Data, Rows, Cols, 0, 0, {}, Scalar.Conjugated};
}

template <class T> LIGASE_INLINE View<T> conjugatedIf(const View<T> &X, bool Condition) {
  return X.turned(false, IsComplex<T> && Condition);
}

// Square matrices with a vector on one diagonal.

template <class T> View<T> asDiagonal(const View<T> &X) {
  const Structure Form = {Part::Lower, Mirror::None, Diagonal::Stored, Packing::None, 0, 0};
  return {X.Data, X.Rows, X.Rows, X.RowStep, 0, Form, X.Conjugated};
}

template <class T> View<T> asUnitBidiagonal(const View<T> &X) {
  const Structure Form = {Part::Lower, Mirror::None, Diagonal::Unit, Packing::None, 1, 0};
  return {X.Data - X.RowStep, X.Rows + 1, X.Rows + 1, X.RowStep, 0, Form, X.Conjugated};
}

template <class T> View<T> asOffDiagonals(const View<T> &X) {
  return asUnitBidiagonal(X).half(Part::Lower, Diagonal::Zero, Mirror::Hermitian);
}

} // namespace ligase::rt::subviews

#endif

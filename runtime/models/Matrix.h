// Functions of a real matrix, in plain arithmetic that has the right derivatives of every order.
// None of them looks for zeros, symmetry or eigenvalues. The methods are those of N. J. Higham,
// Functions of Matrices, SIAM, 2008.
#ifndef LIGASE_RUNTIME_MODELS_MATRIX_H
#define LIGASE_RUNTIME_MODELS_MATRIX_H

#include "tape/Context.h"

#include <math.h>
#include <stdlib.h>
#include <utility>

namespace ligase::rt::dense {

/// It is stored by columns, and starts as zeros. An empty one stands for a failure.
class Matrix {
public:
  Matrix() = default;
  Matrix(Index Rows, Index Columns)
      : Rows(Rows), Columns(Columns),
        Entries(static_cast<double *>(calloc(size_t(Rows * Columns) + 1, sizeof(double)))) {
    if (!Entries)
      abort();
  }
  Matrix(Matrix &&Other) noexcept { *this = std::move(Other); }
  Matrix &operator=(Matrix &&Other) noexcept {
    std::swap(Rows, Other.Rows), std::swap(Columns, Other.Columns);
    std::swap(Entries, Other.Entries);
    return *this;
  }
  ~Matrix() { free(Entries); }

  explicit operator bool() const { return Rows > 0; }
  double &operator()(Index Row, Index Column) const { return Entries[Row + Column * Rows]; }

  Index Rows = 0, Columns = 0;

private:
  double *Entries = nullptr;
};

/// `Scale` A + `Shift` I.
inline Matrix affine(double Scale, const Matrix &A, double Shift = 0) {
  Matrix Result(A.Rows, A.Columns);
  for (Index J = 0; J < A.Columns; ++J)
    for (Index I = 0; I < A.Rows; ++I)
      Result(I, J) = Scale * A(I, J) + (I == J ? Shift : 0);
  return Result;
}

inline Matrix operator+(Matrix A, const Matrix &B) {
  for (Index J = 0; J < A.Columns; ++J)
    for (Index I = 0; I < A.Rows; ++I)
      A(I, J) += B(I, J);
  return A;
}

inline Matrix operator*(const Matrix &A, const Matrix &B) {
  Matrix Product(A.Rows, B.Columns);
  for (Index J = 0; J < B.Columns; ++J)
    for (Index K = 0; K < A.Columns; ++K) {
      const double Factor = B(K, J);
      for (Index I = 0; I < A.Rows; ++I)
        Product(I, J) += A(I, K) * Factor;
    }
  return Product;
}

inline Matrix transposed(const Matrix &A) {
  Matrix Result(A.Columns, A.Rows);
  for (Index J = 0; J < A.Columns; ++J)
    for (Index I = 0; I < A.Rows; ++I)
      Result(J, I) = A(I, J);
  return Result;
}

/// The 1-norm of A - `Shift` I, or a NaN if there is one in A.
inline double distance(const Matrix &A, double Shift = 0) {
  double Largest = 0;
  for (Index J = 0; J < A.Columns; ++J) {
    double Sum = 0;
    for (Index I = 0; I < A.Rows; ++I)
      Sum += fabs(A(I, J) - (I == J ? Shift : 0));
    Largest = Sum > Largest || isnan(Sum) ? Sum : Largest;
  }
  return Largest;
}

inline void swapColumns(Matrix &A, Index First, Index Second) {
  for (Index I = 0; I < A.Rows; ++I)
    std::swap(A(I, First), A(I, Second));
}

/// Column `To` loses `Factor` times column `From`.
inline void subtractColumn(Matrix &A, Index To, double Factor, Index From) {
  for (Index I = 0; I < A.Rows; ++I)
    A(I, To) -= Factor * A(I, From);
}

/// Gauss-Jordan elimination by columns. It fails before a pivot can make an infinity.
inline Matrix inverse(const Matrix &Given) {
  const Index Order = Given.Rows;
  Matrix A = affine(1, Given), Result = affine(0, Matrix(Order, Order), 1);
  for (Index K = 0; K < Order; ++K) {
    Index Best = K;
    for (Index J = K + 1; J < Order; ++J)
      Best = fabs(A(K, J)) > fabs(A(K, Best)) ? J : Best;
    swapColumns(A, K, Best), swapColumns(Result, K, Best);
    const double Pivot = A(K, K);
    if (!(fabs(Pivot) > 1e-100))
      return {};
    for (Index I = 0; I < Order; ++I)
      A(I, K) /= Pivot, Result(I, K) /= Pivot;
    for (Index J = 0; J < Order; ++J)
      if (const double Factor = A(K, J); J != K)
        subtractColumn(A, J, Factor, K), subtractColumn(Result, J, Factor, K);
  }
  return Result;
}

/// It fails unless the rank is full. A rectangular matrix should have orthogonal rows or columns,
/// since its condition is squared.
inline Matrix pseudoInverse(const Matrix &A) {
  const bool IsSquare = A.Rows == A.Columns, IsTall = A.Rows > A.Columns;
  const Matrix Transpose = transposed(A);
  Matrix Inner =
      inverse(IsSquare ? affine(1, A) : (IsTall ? Transpose : A) * (IsTall ? A : Transpose));
  if (IsSquare || !Inner)
    return Inner;
  return (IsTall ? Inner : Transpose) * (IsTall ? Transpose : Inner);
}

/// Taylor's series of A / 2^s, which is then squared s times.
inline Matrix exponential(const Matrix &A) {
  const double Norm = distance(A);
  if (!isfinite(Norm))
    return {};
  double Scale = 1;
  int Squarings = 0;
  while (Norm * Scale > 0.5)
    Scale /= 2, ++Squarings;
  Matrix Result = affine(Scale / 16, A, 1);
  for (int Degree = 15; Degree > 0; --Degree)
    Result = affine(Scale / Degree, A * Result, 1);
  for (; Squarings > 0; --Squarings)
    Result = Result * Result;
  return Result;
}

/// The product form of the Denman-Beavers iteration, in which M goes to I and Y to the root. Each
/// step after M has arrived doubles the order of the derivatives that have. It fails if an
/// eigenvalue is real and not positive.
inline Matrix squareRoot(const Matrix &A) {
  Matrix M = affine(1, A), Y = affine(1, A);
  for (int Step = 0, Surplus = 0; Step < 100; ++Step) {
    Surplus += int(distance(M, 1) < 1e-8);
    const Matrix Inverse = inverse(M);
    if (!Inverse)
      break;
    Y = Y * affine(0.5, Inverse, 0.5);
    if (Surplus == 3)
      return Y;
    M = affine(0.25, std::move(M) + Inverse, 0.5);
  }
  return {};
}

/// With X = A^(1/2^s) near I and Z = (X - I) / (X + I),  log A = 2^(s + 1) (Z + Z³/3 + Z⁵/5 + ...).
inline Matrix logarithm(const Matrix &A) {
  Matrix X = affine(1, A);
  double Scale = 2;
  for (; X && !(distance(X, 1) < 0.4); Scale *= 2)
    X = squareRoot(X);
  if (!X)
    return {};
  const Matrix Z = affine(1, X, -1) * inverse(affine(1, X, 1)), Square = Z * Z;
  Matrix Series = affine(1.0 / 31, Square, 1.0 / 29);
  for (int Power = 27; Power > 0; Power -= 2)
    Series = affine(1, Square * Series, 1.0 / Power);
  return affine(Scale, Z * Series);
}

/// The determinant of A from row and column `Start` on, without a division, by R. S. Bird, "A
/// simple division-free algorithm for computing determinants", Inf. Process. Lett. 111, 2011.
inline double trailingDeterminant(const Matrix &A, Index Start) {
  const Index Order = A.Rows - Start;
  Matrix Block(Order, Order);
  for (Index J = 0; J < Order; ++J)
    for (Index I = 0; I < Order; ++I)
      Block(I, J) = A(Start + I, Start + J);
  Matrix X = affine(1, Block);
  for (Index Step = 1; Step < Order; ++Step) {
    Matrix Upper(Order, Order);
    double Trace = 0;
    for (Index J = Order - 1; J >= 0; --J) {
      for (Index I = 0; I < J; ++I)
        Upper(I, J) = -X(I, J);
      Upper(J, J) = Trace;
      Trace += X(J, J);
    }
    X = Upper * Block;
  }
  return X(0, 0);
}

/// Elimination with complete pivoting, until only zeros are left. The result has one entry. It
/// fails if those are many, since they cost the fourth power of their order.
inline Matrix determinant(const Matrix &Given) {
  const Index Order = Given.Rows;
  Matrix A = affine(1, Given), Result(1, 1);
  double Product = 1;
  Index K = 0;
  for (; K < Order - 1; ++K) {
    Index Row = K, Column = K;
    for (Index J = K; J < Order; ++J)
      for (Index I = K; I < Order; ++I)
        if (fabs(A(I, J)) > fabs(A(Row, Column)))
          Row = I, Column = J;
    if (A(Row, Column) == 0)
      break;
    swapColumns(A, K, Column);
    for (Index J = K; J < Order; ++J)
      std::swap(A(K, J), A(Row, J));
    Product *= (Row == K) == (Column == K) ? A(K, K) : -A(K, K);
    for (Index J = K + 1; J < Order; ++J)
      subtractColumn(A, J, A(K, J) / A(K, K), K);
  }
  if (Order - K > 32)
    return {};
  Result(0, 0) = Product * trailingDeterminant(A, K);
  return Result;
}

} // namespace ligase::rt::dense

#endif

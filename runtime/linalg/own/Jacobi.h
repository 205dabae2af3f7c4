// The spectra of the runtime's own LAPACK, by one-sided Jacobi rotations (Hestenes, "Inversion of
// matrices by biorthogonalization and related results", 1958). Rules ask for them only where the
// program has not computed the vectors.
#ifndef LIGASE_RUNTIME_LINALG_OWN_JACOBI_H
#define LIGASE_RUNTIME_LINALG_OWN_JACOBI_H

#include "linalg/own/Products.h"

namespace ligase::rt::own {

/// The sum of conj(X(i, P)) X(i, Q), for contiguous columns.
template <class T> LIGASE_INLINE T overlap(const View<T> &X, Index P, Index Q) {
  return detail::sumOfProducts(X.Rows, X.column(P), 1, true, X.column(Q), 1);
}

/// In a matrix whose largest entry is about 1, a column whose square is below this counts as zero.
template <class T> constexpr RealOf<T> NegligibleSquare = Epsilon<T> * Epsilon<T> / 1024;

/// `Pairs` holds G above W. Sets W to the identity, and turns the columns of both until those of G
/// are orthogonal. They then descend in length, and the first row of W is real. Returns whether it
/// got there.
template <class T> LIGASE_OUTLINE bool orthogonalise(const View<T> &Pairs) {
  using R = RealOf<T>;
  const Index N = Pairs.Cols, M = Pairs.Rows - N;
  const View<T> G = Pairs.rows({0, M});
  const auto Turn = [&](Index P, Index Q, R Cosine, T Sine) {
    T *X = Pairs.column(P), *Y = Pairs.column(Q);
    for (Index I = 0; I < Pairs.Rows; ++I) {
      const T Old = X[I];
      X[I] = T(Cosine) * Old - conj(Sine) * Y[I], Y[I] = Sine * Old + T(Cosine) * Y[I];
    }
  };
  const auto Square = [&](Index J) { return realPart(overlap(G, J, J)); };
  fill(Pairs.rows({M, M + N}), [](Index I, Index J) { return T(I == J); });
  const R Tolerance = 2 * __builtin_elementwise_sqrt(R(M)) * Epsilon<T>;
  bool IsDone = false;
  for (int Sweep = 0; Sweep < 60 && !IsDone; ++Sweep) {
    IsDone = true;
    for (Index P = 0; P < N; ++P)
      for (Index Q = P + 1; Q < N; ++Q) {
        const R OfP = Square(P), OfQ = Square(Q);
        const T Between = overlap(G, P, Q);
        const R Size = magnitude(Between);
        if (least(OfP, OfQ) <= NegligibleSquare<T> ||
            !(Size > Tolerance * __builtin_elementwise_sqrt(OfP) * __builtin_elementwise_sqrt(OfQ)))
          continue;
        const R Half = (OfQ - OfP) / 2, Root = magnitude(Complex<R>(Half, Size));
        const R Tangent = Size / (Half < 0 ? Half - Root : Half + Root);
        const R Cosine = 1 / __builtin_elementwise_sqrt(1 + Tangent * Tangent);
        Turn(P, Q, Cosine, Between * T(Cosine * Tangent / Size));
        IsDone = false;
      }
  }
  for (Index P = 0; P < N; ++P) {
    Index Longest = P;
    for (Index Q = P + 1; Q < N; ++Q)
      Longest = Square(Q) > Square(Longest) ? Q : Longest;
    if (Longest != P)
      Turn(P, Longest, 0, T(1));
    if (const T Anchor = Pairs.get(M, P); imaginaryPart(Anchor) != 0)
      scaleEntries(Pairs.columns({P, P + 1}), conj(Anchor) / T(magnitude(Anchor)));
  }
  return IsDone;
}

/// Makes column `J` a unit vector that is orthogonal to the orthonormal ones before it. It starts
/// from the coordinate of which they have the least.
template <class T> LIGASE_OUTLINE void complete(const View<T> &U, Index J) {
  const View<T> Column = U.columns({J, J + 1});
  const auto Taken = [&](Index I) { return magnitude(U.block({I, I + 1}, {0, J})); };
  Index Best = 0;
  for (Index I = 1; I < U.Rows; ++I)
    Best = Taken(I) < Taken(Best) ? I : Best;
  fill(Column, [Best](Index I, Index) { return T(I == Best); });
  for (int Round = 0; Round < 2; ++Round)
    for (Index K = 0; K < J; ++K)
      addColumn(Column, -overlap(U, K, J), U.columns({K, K + 1}));
  scaleEntries(Column, T(1 / magnitude(Column)));
}

template <class T> RealOf<T> scaleOf(const View<T> &A) {
  const RealOf<T> Largest = largestMagnitude(A);
  return Largest > 0 ? Largest : 1;
}

/// A = U S V^H, for an A that is not wide. `Space` has room for U and V.
template <class T>
bool singularSystem(const View<T> &A, const View<T> &U, RealOf<T> *S, const View<T> &V, T *Space) {
  using R = RealOf<T>;
  const Index M = A.Rows, N = A.Cols;
  const View<T> Pairs = {Space, M + N, N, 1, M + N, {}, false}, G = Pairs.rows({0, M});
  const R Scale = scaleOf(A);
  fill(G, [&](Index I, Index J) { return A.get(I, J) / T(Scale); });
  const bool IsDone = orthogonalise(Pairs);
  for (Index J = 0; J < N; ++J) {
    const R Length = magnitude(G.columns({J, J + 1}));
    S[J] = Length * Scale;
    if (Length * Length <= NegligibleSquare<T>)
      complete(G, J);
    else
      scaleEntries(G.columns({J, J + 1}), T(1 / Length));
  }
  fill(U, [&](Index I, Index J) { return G.get(I, J); });
  fill(V, [&](Index I, Index J) { return Pairs.get(M + I, J); });
  return IsDone;
}

/// The eigenvalues `W` and vectors `V` of the Hermitian matrix whose lower triangle `A` holds.
/// They are the singular vectors of c I - A, for a c that makes it definite. `V` may be `A`, and
/// `Space` has room for both.
template <class T> bool eigensystem(const View<T> &A, RealOf<T> *W, const View<T> &V, T *Space) {
  using R = RealOf<T>;
  const Index N = A.Rows;
  const View<T> Pairs = {Space, 2 * N, N, 1, 2 * N, {}, false}, G = Pairs.rows({0, N});
  const View<T> Vectors = Pairs.rows({N, 2 * N});
  const auto Entry = [&](Index I, Index J) {
    return I == J ? T(realPart(A.get(I, I))) : I > J ? A.get(I, J) : conj(A.get(J, I));
  };
  fill(G, Entry);
  const R Scale = scaleOf(G);
  update(G, [Scale](Index, Index, T Old) { return Old / T(Scale); });
  const R Shift = greatest<R>(R(1.25) * magnitude(G), 1);
  update(G, [Shift](Index I, Index J, T Old) { return T(I == J ? Shift : 0) - Old; });
  const bool IsDone = orthogonalise(Pairs);
  // Rayleigh's quotient has the digits that the shift would take.
  for (Index K = 0; K < N; ++K) {
    T Sum = 0;
    for (Index J = 0; J < N; ++J)
      for (Index I = 0; I < N; ++I)
        Sum += conj(Vectors.get(I, K)) * Entry(I, J) * Vectors.get(J, K);
    W[K] = realPart(Sum) / realPart(overlap(Vectors, K, K));
  }
  fill(V, [&](Index I, Index J) { return Vectors.get(I, J); });
  return IsDone;
}

} // namespace ligase::rt::own

#endif

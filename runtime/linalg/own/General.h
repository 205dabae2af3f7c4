// The eigenproblem of a general complex matrix in the runtime's own LAPACK, by the QR algorithm
// with Givens' rotations and Wilkinson's shift, and the linear system that its rule solves.
#ifndef LIGASE_RUNTIME_LINALG_OWN_GENERAL_H
#define LIGASE_RUNTIME_LINALG_OWN_GENERAL_H

#include "linalg/own/Jacobi.h"

#include <utility>

namespace ligase::rt::own {

/// A matrix H that is similar to the given one, U H U^H.
template <class R> struct Similarity {
  using T = Complex<R>;

  /// Turns rows and columns `I` and `I + 1` by the rotation that takes (A, B) to (r, 0). Those
  /// rows are zero before column `First`, and the columns from row `End` on.
  LIGASE_OUTLINE void turn(Index I, T A, T B, Index First, Index End) const {
    const R Length = magnitude(T(magnitude(A), magnitude(B)));
    if (B == T(0))
      return;
    const T Cosine = A / T(Length), Sine = B / T(Length);
    const auto Mix = [](T &X, T &Y, T C, T S) {
      const T Old = X;
      X = C * Old + S * Y, Y = conj(C) * Y - conj(S) * Old;
    };
    for (Index J = First; J < H.Cols; ++J)
      Mix(H.raw(I, J), H.raw(I + 1, J), conj(Cosine), conj(Sine));
    for (Index K = 0; K < End; ++K)
      Mix(H.raw(K, I), H.raw(K, I + 1), Cosine, Sine);
    for (Index K = 0; K < U.Rows; ++K)
      Mix(U.raw(K, I), U.raw(K, I + 1), Cosine, Sine);
  }

  /// Makes the entry below (I, J) zero.
  void clearBelow(Index I, Index J, Index End) const {
    turn(I, H.raw(I, J), H.raw(I + 1, J), J, End);
    H.raw(I + 1, J) = 0;
  }

  /// The eigenvalue of the last two rows up to `Last` that is nearer to the last entry.
  T shift(Index Last) const {
    const T Corner = H.raw(Last, Last), Half = T(R(0.5)) * (H.raw(Last - 1, Last - 1) - Corner);
    const T Across = H.raw(Last - 1, Last) * H.raw(Last, Last - 1), Square = Half * Half + Across;
    const R Larger = __builtin_elementwise_sqrt((magnitude(Square) + magnitude(Square.Re)) / 2);
    if (Larger == 0)
      return Corner + Half;
    const R Smaller = Square.Im / (2 * Larger);
    const T Root = Square.Re < 0 ? T(Smaller, Larger) : T(Larger, Smaller);
    return Corner - Across / (realPart(conj(Half) * Root) < 0 ? Half - Root : Half + Root);
  }

  /// For an H whose largest entry is about 1. Returns whether it got there.
  bool triangularise() const {
    const Index N = H.Rows;
    for (Index J = 0; J < N; ++J)
      for (Index I = N - 2; I > J; --I)
        clearBelow(I, J, N);
    const auto IsNegligible = [&](Index I) {
      const R Beside = magnitude(H.raw(I, I)) + magnitude(H.raw(I - 1, I - 1));
      return magnitude(H.raw(I, I - 1)) <= Epsilon<T> * greatest(Beside, Epsilon<T>);
    };
    for (Index Last = N - 1, Sweeps = 0; Last > 0;) {
      Index First = Last;
      while (First > 0 && !IsNegligible(First))
        --First;
      if (First > 0)
        H.raw(First, First - 1) = 0;
      if (First == Last) {
        --Last, Sweeps = 0;
        continue;
      }
      if (++Sweeps > 300)
        return false;
      // Every tenth shift is another, since Wilkinson's leaves a cyclic permutation as it is.
      const T Shift = Sweeps % 10 != 0
                          ? shift(Last)
                          : H.raw(Last, Last) + T(R(0.7), R(0.3)) * H.raw(Last, Last - 1);
      turn(First, H.raw(First, First) - Shift, H.raw(First + 1, First), First,
           least(First + 2, Last) + 1);
      for (Index I = First + 1; I < Last; ++I)
        clearBelow(I, I - 1, least(I + 2, Last) + 1);
    }
    return true;
  }

  /// Makes column `J` of U the eigenvector of value `J`, from the columns up to it. As in LAPACK it
  /// has length 1, and its largest entry is real. `Y` has room for a column.
  void findVector(Index J, T *Y) const {
    const View<T> Part = {Y, J + 1, 1, 1, 1, {}, false}, X = U.columns({J, J + 1});
    fill(Part, [&](Index I, Index) { return I == J ? T(1) : -H.raw(I, J); });
    const R Least = Epsilon<T> * greatest(magnitude(H.raw(J, J)), Epsilon<T>);
    for (Index I = J - 1; I >= 0; --I) {
      const T Gap = H.raw(I, I) - H.raw(J, J);
      Y[I] = Y[I] / (magnitude(Gap) < Least ? T(Least) : Gap);
      if (const R Size = magnitude(Y[I]); Size > 1)
        scaleEntries(Part, T(1 / Size));
      addColumn(Part.rows({0, I}), -Y[I], H.block({0, I}, {I, I + 1}));
    }
    scaleEntries(X, Y[J]);
    for (Index K = 0; K < J; ++K)
      addColumn(X, Y[K], U.columns({K, K + 1}));
    Index Largest = 0;
    for (Index I = 1; I < X.Rows; ++I)
      Largest = magnitude(X.raw(I, 0)) > magnitude(X.raw(Largest, 0)) ? I : Largest;
    const T Anchor = X.raw(Largest, 0);
    scaleEntries(X, conj(Anchor) / T(magnitude(Anchor) * magnitude(X)));
    X.raw(Largest, 0).Im = 0;
  }

  View<T> H, U;
};

/// The eigenvalues `W` and right vectors `X` of `A`, which is destroyed. `Space` has room for a
/// column. Returns whether it found them.
template <class R>
LIGASE_OUTLINE bool generalEigensystem(const View<Complex<R>> &A, Complex<R> *W,
                                       const View<Complex<R>> &X, Complex<R> *Space) {
  using T = Complex<R>;
  const R Scale = scaleOf(A);
  update(A, [Scale](Index, Index, T Old) { return Old / T(Scale); });
  fill(X, [](Index I, Index J) { return T(I == J); });
  const Similarity<R> Form = {A, X};
  const bool IsDone = Form.triangularise();
  for (Index J = A.Rows - 1; J >= 0; --J) {
    W[J] = T(Scale) * A.raw(J, J);
    Form.findVector(J, Space);
  }
  return IsDone;
}

/// Gaussian elimination with partial pivoting, as `gesv` has it. Returns its `info`.
template <class T> Index solveInPlace(const View<T> &A, Index *Pivots, const View<T> &B) {
  const Index N = A.Rows;
  Index Info = 0;
  const auto Exchange = [&](const View<T> &M, Index K) {
    for (Index J = 0; J < M.Cols; ++J)
      std::swap(M.raw(K, J), M.raw(Pivots[K] - 1, J));
  };
  for (Index K = 0; K < N; ++K) {
    Index Best = K;
    for (Index I = K + 1; I < N; ++I)
      Best = magnitude(A.raw(I, K)) > magnitude(A.raw(Best, K)) ? I : Best;
    Pivots[K] = Best + 1;
    Exchange(A, K);
    if (A.raw(K, K) == T(0)) {
      Info = Info != 0 ? Info : K + 1;
      continue;
    }
    const View<T> Below = A.block({K + 1, N}, {K, K + 1});
    scaleEntries(Below, T(1) / A.raw(K, K));
    for (Index J = K + 1; J < N; ++J)
      addColumn(A.block({K + 1, N}, {J, J + 1}), -A.raw(K, J), Below);
  }
  if (Info != 0)
    return Info;
  for (Index K = 0; K < N; ++K)
    Exchange(B, K);
  applyTriangle(true, B, A.half(Part::Lower, Diagonal::Unit));
  applyTriangle(true, B, A.half(Part::Upper, Diagonal::Stored));
  return 0;
}

} // namespace ligase::rt::own

#endif

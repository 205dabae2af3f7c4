// The derivative of A = L L^H by the recursive factorisation, in 2n^3/3 flops
// where the closed form takes 3n^3.
//
//   | A11     |    L11 = chol(A11)
//   | A21 A22 |    L21 = A21 inv(L11)^H
//                  L22 = chol(A22 - L21 L21^H)
//
// `L` is the factor and `D` the lower triangle of the shadow, which holds the
// derivative for A on one side of the call and for L on the other.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_CHOLESKY_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_CHOLESKY_H

#include "linalg/Direction.h"

namespace ligase::rt {

struct Cholesky {
  template <class T>
  LIGASE_OUTLINE static void tangent(Context &Ctx, const View<T> &L, const View<T> &D) {
    if (L.Rows <= LeafOrder || L.isNarrow())
      return leafTangent(L, D);
    const Blocks<T> F(L), S(D);
    tangent(Ctx, F.Top, S.Top);
    addProduct(Ctx, S.Corner, T(-1), F.Corner, S.Top.adjoint());
    solve(Ctx, S.Corner.adjoint(), F.Top);
    subtractBothProducts(Ctx, S, F.Corner);
    tangent(Ctx, F.Bottom, S.Bottom);
  }

  template <class T>
  LIGASE_OUTLINE static void adjoint(Context &Ctx, const View<T> &L, const View<T> &D) {
    if (L.Rows <= LeafOrder || L.isNarrow())
      return leafAdjoint(L, D);
    const Blocks<T> F(L), S(D);
    adjoint(Ctx, F.Bottom, S.Bottom);
    // D22 + D22^H is the Hermitian matrix with the diagonal doubled.
    const View<T> Diag = S.Bottom.diagonalVector();
    scale(Diag, T(2));
    subtractHermitianProduct(Ctx, S, F.Corner);
    scale(Diag, T(0.5));
    solve(Ctx, S.Corner.adjoint(), F.Top.adjoint());
    addProduct(Ctx, S.Top, T(-1), S.Corner.adjoint(), F.Corner);
    adjoint(Ctx, F.Top, S.Top);
  }

private:
  static constexpr Index LeafOrder = 16;

  template <class T> struct Blocks {
    View<T> Top, Corner, Bottom;

    explicit Blocks(const View<T> &Whole) {
      const auto [First, Second] = Halves(Whole.Rows);
      const View<T> Lower = Whole.with({Part::Lower, Mirror::None, Diagonal::Stored});
      Top = Lower.diagonalBlock(First);
      Corner = Lower.block(Second, First);
      Bottom = Lower.diagonalBlock(Second);
    }
  };

  // Half the flops are in these two. The library's symmetric routines pack their operands once,
  // and so beat the halving of `addProduct` on large real blocks.

  /// 'N' if they are to take the blocks as columns, 'T' if as rows, and otherwise zero.
  template <class T> static char libraryOrder(const Blocks<T> &S, const View<T> &L21) {
    const char Trans = LibraryMatrix<T>(L21).Trans;
    return L21.Rows > detail::LeafOrder && LibraryMatrix<T>(S.Corner).Trans == Trans ? Trans : 0;
  }

  template <class T> static Index strideOf(const View<T> &X) {
    return greatest(X.RowStep, X.ColStep);
  }

  /// D22 -= D21 L21^H + L21 D21^H.
  template <class T>
  static void subtractBothProducts(Context &Ctx, const Blocks<T> &S, const View<T> &L21) {
    const T One = 1, Minus = -1;
    if constexpr (!IsComplex<T>)
      if (const char Trans = libraryOrder(S, L21))
        return library::syr2k(Trans == 'N' ? 'L' : 'U', Trans, L21.Rows, L21.Cols, &Minus,
                              S.Corner.Data, strideOf(S.Corner), L21.Data, strideOf(L21), &One,
                              S.Bottom.Data, strideOf(S.Bottom));
    addProduct(Ctx, S.Bottom, Minus, S.Corner, L21.adjoint());
    addProduct(Ctx, S.Bottom, Minus, L21, S.Corner.adjoint());
  }

  /// D21 -= D22 L21, for the Hermitian matrix whose lower triangle is D22.
  template <class T>
  static void subtractHermitianProduct(Context &Ctx, const Blocks<T> &S, const View<T> &L21) {
    const T One = 1, Minus = -1;
    if constexpr (!IsComplex<T>)
      if (const char Trans = libraryOrder(S, L21)) {
        const View<T> Stored = L21.turned(Trans == 'T', false);
        return library::symm(Trans == 'N' ? 'L' : 'R', Trans == 'N' ? 'L' : 'U', Stored.Rows,
                             Stored.Cols, &Minus, S.Bottom.Data, strideOf(S.Bottom), L21.Data,
                             strideOf(L21), &One, S.Corner.Data, strideOf(S.Corner));
      }
    addProduct(Ctx, S.Corner, Minus,
               S.Bottom.with({Part::Lower, Mirror::Hermitian, Diagonal::Stored}), L21);
  }

  // The same with blocks of order 1, which also keeps within a band. Conjugating both L and D
  // changes nothing, so these work on the entries as they are stored.

  template <class T> static void leafTangent(const View<T> &L, const View<T> &D) {
    for (Index J = 0; J < L.Rows; ++J) {
      const Index N = L.storedRows(J, true).End;
      const RealOf<T> Inverse = 1 / realPart(L.raw(J, J));
      const T Pivot = D.raw(J, J) = T(realPart(D.raw(J, J)) * Inverse / 2);
      for (Index I = J + 1; I < N; ++I)
        D.raw(I, J) = (D.raw(I, J) - L.raw(I, J) * Pivot) * T(Inverse);
      for (Index K = J + 1; K < N; ++K) {
        const T OfL = conj(L.raw(K, J)), OfD = conj(D.raw(K, J));
#pragma clang loop vectorize(disable) unroll(disable)
        for (Index I = K; I < N; ++I)
          D.raw(I, K) -= D.raw(I, J) * OfL + L.raw(I, J) * OfD;
      }
    }
  }

  template <class T> static void leafAdjoint(const View<T> &L, const View<T> &D) {
    for (Index J = L.Rows - 1; J >= 0; --J) {
      const Index N = L.storedRows(J, true).End;
      const RealOf<T> Inverse = 1 / realPart(L.raw(J, J));
      RealOf<T> Pivot = realPart(D.raw(J, J));
      for (Index K = J + 1; K < N; ++K) {
        const T OfL = L.raw(K, J);
        T Sum = D.raw(K, J) - T(2) * D.raw(K, K) * OfL;
#pragma clang loop vectorize(disable) unroll(disable)
        for (Index I = K + 1; I < N; ++I) {
          D.raw(I, J) -= D.raw(I, K) * OfL;
          Sum -= conj(D.raw(I, K)) * L.raw(I, J);
        }
        D.raw(K, J) = Sum = Sum * T(Inverse);
        Pivot -= realPart(conj(OfL) * Sum);
      }
      D.raw(J, J) = T(Pivot * Inverse / 2);
    }
  }
};

template <class Way, class T> void cholesky(Way Do, const View<T> &L, const View<T> &D) {
  if (!isZero(D))
    Way::IsReverse ? Cholesky::adjoint(Do.Ctx, L, D) : Cholesky::tangent(Do.Ctx, L, D);
}

} // namespace ligase::rt

#endif

// Fuses a QR factorisation with the products by its Q, as Factorisation.h fuses solves.
//
// Let O = Q^H dQ, which is skew-Hermitian. A product with Q or its adjoint gives O an adjoint
// a b^H of low rank, and hands that term to the factorisation. Below, a1 has the leading rows of a,
// as many as R has, and a2 the rest. Let x = inv(R) a1 and s = inv(R) b1.
//
// A program that solves a least-squares or a least-norm problem gives R the adjoint -b1 x^H, in its
// upper triangle. If b2 is also a real multiple of a2, so that the basis of the residual does not
// matter, then Q^H dA = O R + dR makes the adjoint of A
//
//   -Q b x^H + Q (0; a2) s^H,
//
// which costs O(mn) for each column. The factorisation looks at the adjoints to see whether that is
// the case, so it does not matter how the program has solved by R. In any other case it gives the
// terms to the reflectors, and runs its usual adjoint.
#ifndef LIGASE_RUNTIME_RULES_FUSEDQR_H
#define LIGASE_RUNTIME_RULES_FUSEDQR_H

#include "linalg/procedures/BlockReflectors.h"
#include "linalg/procedures/LeastSquares.h"
#include "rules/Factorisation.h"

namespace ligase::rt {

namespace detail {

template <class T> View<T> magnitudes(Scratch &Room, const View<T> &X) {
  const View<T> Result = Room.uninitialized<T>(X.Rows, X.Cols);
  fill(Result, [&](Index I, Index J) { return magnitude(X.get(I, J)); });
  return Result;
}

/// The adjoint A B^H that the fused products have given to Q^H dQ.
template <class T> struct ProductsByQ {
  Reflectors<T> Q;
  View<T> A, B;
  Range Top = {0, Q.V.Cols}, Tail = {Q.V.Cols, Q.V.Rows};

  ProductsByQ(Scratch &Room, Index Handle, const Reflectors<T> &Q) : Q(Q) {
    if (const LowRankTerm<T> *Terms = reinterpret_cast<const Factorisation<T> *>(Handle)->Terms) {
      const LowRankTerm<T> Sum = sumOfTerms<T>(Room, Terms, nullptr);
      A = Sum.Left, B = Sum.Right.conjugated();
    }
  }

  View<T> triangle() const { return subviews::upper(Q.V.rows(Top)); }
  /// X := Q X.
  void multiply(Context &Ctx, const View<T> &X) const {
    reflect<Direction<false>, T>({Ctx}, Q, {}, false, {}, X);
  }

  /// Whether the upper triangle of `D` is that of -b1 x^H. Each entry may differ by the rounding of
  /// its own step of the substitution, so a large part of the problem hides no small one.
  bool isAdjointOfSolve(Context &Ctx, const View<T> &D, const View<T> &X) const {
    Scratch Room(Ctx);
    const View<T> Rest = expanded(Room, subviews::upper(D.rows(Top)));
    addProduct(Ctx, Rest, T(1), B.rows(Top), X.adjoint());
    const View<T> Sizes = magnitudes(Room, Q.V.rows(Top)), Sums = magnitudes(Room, X);
    rt::multiply(Ctx, Sums, subviews::upper(Sizes));
    const View<T> Bounds = product(Room, magnitudes(Room, B.rows(Top)), Sums.transposed());
    for (Index J = 0; J < Top.End; ++J) {
      const RealOf<T> Scale = RealOf<T>(8 + Top.End) * Epsilon<T> / realPart(Sizes.get(J, J));
      for (Index I = 0; I <= J; ++I)
        if (const RealOf<T> Bound = Scale * realPart(Bounds.get(I, J));
            !(magnitude(Rest.get(I, J)) <= Bound) || !__builtin_isfinite(Bound))
          return false;
    }
    return true;
  }

  /// Takes `D` to the adjoint of the matrix if it holds that of solves alone, and says whether it
  /// has.
  LIGASE_OUTLINE bool finishSolves(Context &Ctx, const View<T> &D) const {
    if (A.isEmpty() || Top.End == 0 || !areRadial(A.rows(Tail), B.rows(Tail)) ||
        !isZero(subviews::strictLower(D)))
      return false;
    Scratch Room(Ctx);
    const Range First = {0, A.Cols}, Second = {A.Cols, 2 * A.Cols};
    const View<T> Short = Room.zeros<T>(Top.End, Second.End);
    add(Short.columns(First), T(1), A.rows(Top)), add(Short.columns(Second), T(1), B.rows(Top));
    solve(Ctx, Short, triangle());
    if (!isAdjointOfSolve(Ctx, D, Short.columns(First)))
      return false;
    const View<T> Long = Room.zeros<T>(Tail.End, Second.End);
    add(Long.columns(First), T(-1), B), add(Long.block(Tail, Second), T(1), A.rows(Tail));
    multiply(Ctx, Long);
    clear(D);
    addProduct(Ctx, D, T(1), Long, Short.adjoint());
    return true;
  }

  /// The term is what a product Q b would give them, if its adjoint were Q a.
  LIGASE_OUTLINE void addToReflectors(Direction<true> Do, const Reflectors<T> &DQ) const {
    if (A.isEmpty())
      return;
    Scratch Room(Do.Ctx);
    const View<T> Seed = expanded(Room, A);
    multiply(Do.Ctx, Seed);
    reflectHoldingSigns(Do, Provenance::Factorisation, Q, DQ, false, B, Seed);
  }
};

} // namespace detail

/// The adjoint of `After` = op(Q) C or C op(Q).
template <class T>
LIGASE_OUTLINE void applyFusedReflectors(Direction<true> Do, Index Side, Index Trans,
                                         const View<T> &V, const View<T> &Tau, const View<T> &C,
                                         const View<T> &After, DeferredShadow<T> DQ,
                                         const View<T> &DC) {
  const bool IsRight = Side == 'R', IsAdjoint = (Trans != 'N') != IsRight;
  const View<T> Seed = DC.turned(IsRight, IsRight);
  if (IsAdjoint)
    addProduct(Do.Ctx, DQ, T(1), After.turned(IsRight, IsRight), Seed.adjoint());
  detail::reflect<Direction<true>, T>(Do, {V, Tau}, {}, IsAdjoint, {}, Seed);
  if (!IsAdjoint)
    addProduct(Do.Ctx, DQ, T(1), Seed, C.turned(IsRight, IsRight).adjoint());
}

/// The adjoint of `qrFactors` and of the products that were fused with it.
template <class T>
LIGASE_OUTLINE void fusedQrFactors(Direction<true> Do, Hint Handle, const View<T> &F,
                                   const View<T> &Tau, const View<T> &D, const View<T> &DTau) {
  Scratch Room(Do.Ctx);
  const detail::ProductsByQ<T> Products(Room, Handle.Value, {F, Tau});
  if (isZero(DTau) && Products.finishSolves(Do.Ctx, D))
    return;
  Products.addToReflectors(Do, {D, DTau});
  qrFactors(Do, F, Tau, D, DTau);
}

template <class T> View<T> tausOfBlocks(Scratch &Room, const View<T> &Triangles) {
  return detail::Blocks<T>{{}, Triangles}.taus(Room);
}

/// The same for `blockFactors`.
template <class T>
LIGASE_OUTLINE void fusedBlockFactors(Direction<true> Do, Hint Handle, const View<T> &F,
                                      const View<T> &Triangles, const View<T> &D,
                                      const View<T> &DTriangles) {
  if (Triangles.isEmpty())
    return;
  Scratch Room(Do.Ctx);
  const detail::Blocks<T> DQ = {D, DTriangles};
  const detail::ProductsByQ<T> Products(Room, Handle.Value, {F, tausOfBlocks(Room, Triangles)});
  if (DQ.areTrianglesZero() && Products.finishSolves(Do.Ctx, D))
    return;
  const View<T> DTau = Room.zeros<T>(Triangles.Cols, 1);
  Products.addToReflectors(Do, {D, DTau});
  DQ.gather(Do, DTau);
  blockFactors(Do, F, Triangles, D, DTriangles);
}

} // namespace ligase::rt

#endif

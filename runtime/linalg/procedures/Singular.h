// The singular value decomposition A = U S V^H. Its k = min(m, n) pairs of vectors are held
// as one matrix, U above V, since the two vectors of a pair share their sign or phase. The shorter
// one's first entry is real, and that of V if they are as long.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_SINGULAR_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_SINGULAR_H

#include "linalg/procedures/Phases.h"
#include "linalg/procedures/Spectrum.h"

namespace ligase::rt {

template <class T> View<T> pairsOf(Scratch &Room, const View<T> &U, const View<T> &VT) {
  const Index M = U.Rows, N = VT.Cols, K = least(M, N);
  const View<T> Pairs = Room.zeros<T>(M + N, K);
  add(Pairs.rows({0, M}), T(1), U.columns({0, K}));
  add(Pairs.rows({M, M + N}), T(1), VT.rows({0, K}).adjoint());
  return Pairs;
}

template <class T> LIGASE_OUTLINE View<T> singularPairs(Scratch &Room, const View<T> &A) {
  using R = RealOf<T>;
  const Index M = A.Rows, N = A.Cols, K = least(M, N);
  const View<T> U = Room.uninitialized<T>(M, K), VT = Room.uninitialized<T>(K, N);
  Index Info = 0;
  {
    Scratch Work(Room.context());
    const View<T> Copy = expanded(Work, A);
    R *Values = Work.uninitialized<R>(K, 1).Data;
    R *Reals = Work.uninitialized<R>(IsComplex<T> ? K : 0, 5 * K + 2 * (M + N) + 7).Data;
    Index *Integers = Work.uninitialized<Index>(K, 8).Data;
    const auto Call = [&](T *Space, Index Length) {
      library::gesdd('S', M, N, Copy.Data, Copy.ColStep, Values, U.Data, U.ColStep, VT.Data,
                     VT.ColStep, Space, Length, Reals, Integers, &Info);
    };
    withWorkSpace<T>(Work, Call);
  }
  if (Info != 0)
    makeNotANumber(U);
  return pairsOf(Room, U, VT);
}

/// The pairs of A, each turned to agree with its vector in `U` or `VT`, which may be empty.
template <class T>
View<T> completedPairs(Scratch &Room, const View<T> &A, const View<T> &U, const View<T> &VT) {
  const View<T> Pairs = singularPairs(Room, A), Given = U.isEmpty() ? VT.adjoint() : U;
  const Index First = U.isEmpty() ? A.Rows : 0;
  for (Index J = 0; !Given.isEmpty() && J < Pairs.Cols; ++J) {
    const Range Column = {J, J + 1};
    const T Along = inner(Pairs.block({First, First + Given.Rows}, Column), Given.columns(Column));
    // The vectors of a repeated value may be unrelated, and have no derivative anyway.
    if (magnitude(Along) > 0.5)
      scale(Pairs.columns(Column), Along / T(magnitude(Along)));
  }
  return Pairs;
}

namespace detail {

/// For each value 1 / s, or 0 if the value is repeated or zero and its vectors have no derivative.
template <class T> View<T> inversesOfSimpleValues(Scratch &Room, const View<T> &S, Index Order) {
  const RealOf<T> Rounding = roundingOfSpectrum<T>(Order) * largestMagnitude(S);
  const View<T> Inverses = Room.zeros<T>(S.Rows, 1);
  const auto Value = [&](Index I) { return I < S.Rows ? realPart(S.get(I, 0)) : 0; };
  for (Index J = 0; J < S.Rows; ++J)
    if (Value(J) - Value(J + 1) > (J + 1 < S.Rows ? Rounding : 0) && Value(J) > Rounding &&
        (J == 0 || Value(J - 1) - Value(J) > Rounding))
      put(Inverses, J, 0, T(1 / Value(J)));
  return Inverses;
}

/// From P = U^H dA V to column j of U^H dU and V^H dV. Their entries solve
///   P(i, j) = s(j) Left(i, j) - s(i) Right(i, j)
/// and the same for (j, i). The two phases turn against each other, by equal angles.
template <class Way, class T>
void turnPair(Way Do, const View<T> &S, Index J, const View<T> &P, const View<T> &Left,
              const View<T> &Right) {
  using namespace step;
  using R = RealOf<T>;
  Scratch Room(Do.Ctx);
  const View<R> Direct = Room.zeros<R>(S.Rows, 1), Crossed = Room.zeros<R>(S.Rows, 1);
  const R Own = realPart(S.get(J, 0));
  // Real vectors have no phase. Its two terms would cancel, but for rounding that 1 / s magnifies.
  const R OfPhase = IsComplex<T> ? 1 / (4 * Own) : 0;
  fill(Direct, [&](Index I, Index) {
    const R Other = realPart(S.get(I, 0));
    return I == J ? OfPhase : Own / (Own + Other) / (Own - Other);
  });
  fill(Crossed, [&](Index I, Index) {
    const R Other = realPart(S.get(I, 0));
    return I == J ? -OfPhase : Other / (Own + Other) / (Own - Other);
  });
  const auto A = [Direct](Index I, Index) { return Direct.get(I, 0); };
  const auto B = [Crossed](Index I, Index) { return Crossed.get(I, 0); };
  const Range Only = {J, J + 1};
  const View<T> Column = P.columns(Only), Row = P.rows(Only).adjoint();
  Do(addEach(Left.columns(Only), A, Column), addEach(Left.columns(Only), B, Row),
     addEach(Right.columns(Only), B, Column), addEach(Right.columns(Only), A, Row));
}

} // namespace detail

/// The tangent of the values alone, which computes the vectors only if it is used.
template <class Way, class T>
LIGASE_OUTLINE void singularValues(Way Do, const View<T> &A, const View<T> &DA, const View<T> &DS) {
  if (isZero(Way::IsReverse ? DS : DA))
    return clear(DS);
  Scratch Room(Do.Ctx);
  const View<T> Pairs = singularPairs(Room, A), G = Room.zeros<T>(A.Rows, DS.Rows);
  Do(step::addProductOnRight(G, 1, DA, Pairs.rows({A.Rows, Pairs.Rows})), step::clear(DS),
     step::addProduct(subviews::asDiagonal(DS), 1, Pairs.rows({0, A.Rows}).adjoint(), G));
}

/// The tangents of the values `S`, and of the vectors that `DU` and `DVT` have room for. Either
/// may be `DA` itself. The rest of A is destroyed, and further vectors are any basis of a null
/// space.
template <class Way, class T>
LIGASE_OUTLINE void singularSystem(Way Do, const View<T> &Pairs, const View<T> &S,
                                   const View<T> &DA, const View<T> &DS, const View<T> &DU,
                                   const View<T> &DVT) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const Index K = S.Rows;
  const Range OfU = {0, DA.Rows}, OfV = {DA.Rows, Pairs.Rows};
  const View<T> U = Pairs.rows(OfU), V = Pairs.rows(OfV), Any = detail::witness<T>(Room);
  const View<T> G = Room.zeros<T>(U.Rows, K), P = Room.zeros<T>(K, K);
  const bool HasVectors = !DU.isEmpty() || !DVT.isEmpty();
  const View<T> DPairs = Room.zeros<T>(Pairs.Rows, HasVectors ? K : 0);

  const auto Vectors = [&] {
    const View<T> Inverses = detail::inversesOfSimpleValues(Room, S, greatest(U.Rows, V.Rows));
    const View<T> Left = Room.zeros<T>(K, K), Right = Room.zeros<T>(K, K);
    const auto Turn = [&](Index J) {
      if (Inverses.get(J, 0) == T(0))
        Do(step::taint(DPairs.columns({J, J + 1}), Any));
      else
        detail::turnPair(Do, S, J, P, Left, Right);
    };
    // The longer vectors also move out of their span, by (I - U U^H) dA V inv(S) or its like.
    const bool IsWide = U.Rows < V.Rows;
    const View<T> Out = DPairs.rows(IsWide ? OfV : OfU);
    const auto LeaveSpan = [&] {
      Do(when(!IsWide, addMatrix(Out, 1, G)),
         when(IsWide, addProductOnRight(Out, 1, DA.adjoint(), U)),
         step::addProduct(Out, -1, IsWide ? V : U, P.turned(IsWide, IsWide)),
         step::multiply(Out.transposed(), subviews::asDiagonal(Inverses)));
    };
    Do(when(U.Rows != V.Rows, LeaveSpan), each({0, K}, Turn),
       step::addProduct(DPairs.rows(OfU), 1, U, Left),
       step::addProduct(DPairs.rows(OfV), 1, V, Right),
       [&] { holdRow(Do, IsWide ? OfU.Begin : OfV.Begin, Pairs, DPairs); });
  };
  const auto Deliver = [&](const View<T> &To, Range Side) {
    return when(!To.isEmpty(), [&, To, Side] {
      Do(step::clear(To), step::taint(To.columns({K, To.Cols}), Any),
         addMatrix(To.columns({0, K}), 1, DPairs.rows(Side)));
    });
  };
  Do(step::taint(Any, DA), addProductOnRight(G, 1, DA, V), step::addProduct(P, 1, U.adjoint(), G),
     step::clear(DS), addMatrix(DS, 1, P.diagonalVector()), when(HasVectors, Vectors),
     step::clear(DA), step::taint(DA, Any), Deliver(DU, OfU), Deliver(DVT.adjoint(), OfV));
}

} // namespace ligase::rt

#endif

// Least-squares and least-norm solutions. A is tall here: a wide matrix is taken as the
// adjoint of one, and its LQ factors are then that one's QR factors.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_LEASTSQUARES_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_LEASTSQUARES_H

#include "linalg/kernels/Reductions.h"
#include "linalg/procedures/Householder.h"
#include "linalg/procedures/Singular.h"

namespace ligase::rt {

namespace detail {

/// A system A X = B, or A^H X = B if it is `IsUnderdetermined`, where A^H A = R^H R. The
/// tangent of X needs R alone, and so costs O(mn) for each column.
template <class T> struct TallSystem {
  View<T> A, R, B, X;
  bool IsUnderdetermined;
  Range Short = {0, A.Cols}, Tail = {A.Cols, A.Rows};
  /// B - A X and the tangent dB - dA X; or inv(A^H A) B and the tangent of X.
  View<T> Residual = {}, Long = {};
  View<T> Solution = {};

  void prepare(Scratch &Room) {
    Long = Room.zeros<T>(A.Rows, B.Cols);
    Solution = Room.zeros<T>(A.Cols, B.Cols);
    if (IsUnderdetermined) {
      Residual = solved(Room, R, solved(Room, R.adjoint(), B.rows(Short)));
    } else {
      Residual = expanded(Room, B);
      addProduct(Room.context(), Residual, T(-1), A, X.rows(Short));
    }
  }

  /// Leaves the tangent of X aside, for `deliver`.
  template <class Way>
  LIGASE_OUTLINE void differentiate(Way Do, const View<T> &DA, const View<T> &DB) const {
    using namespace step;
    const auto Invert = [&] { Do(step::solve(Solution, R.adjoint()), step::solve(Solution, R)); };
    if (IsUnderdetermined)
      Do(addProductOnRight(Long, 1, DA, Residual), addMatrix(Solution, 1, DB.rows(Short)),
         addProductOnRight(Solution, -1, DA.adjoint(), X),
         step::addProduct(Solution, -1, A.adjoint(), Long), Invert,
         step::addProduct(Long, 1, A, Solution));
    else
      Do(addMatrix(Long, 1, DB), addProductOnRight(Long, -1, DA, X.rows(Short)),
         step::addProduct(Solution, 1, A.adjoint(), Long),
         addProductOnRight(Solution, 1, DA.adjoint(), Residual), Invert);
  }

  template <class Way> void deliver(Way Do, const View<T> &DB) const {
    const View<T> From = IsUnderdetermined ? Long : Solution, To = DB.rows({0, From.Rows});
    Do(step::clear(To), step::addMatrix(To, 1, From));
  }

  /// Below X the routines leave the residual in some basis. This gives that tail the tangent
  /// that changes its length alone, which is all that its sum of squares sees.
  template <class Way> LIGASE_OUTLINE void stretchTail(Way Do, Index J, const View<T> &DB) const {
    const View<T> Own = X.block(Tail, {J, J + 1}), DOwn = DB.block(Tail, {J, J + 1});
    // To an outer derivative, the tail of some drivers has a tangent that is NaN.
    if (Way::IsReverse && isZero(DOwn))
      return;
    Scratch Room(Do.Ctx);
    const View<T> Rate = Room.zeros<T>(1, 1);
    Do(
        step::addProduct(Rate, reciprocalOrZero(inner(Own, Own)),
                         Residual.columns({J, J + 1}).adjoint(), Long.columns({J, J + 1})),
        [&] { keepRealPart(Do, Rate); }, step::clear(DOwn), step::addProduct(DOwn, 1, Own, Rate));
  }

  /// The tangent of the tail t = Q2^H b itself, which needs Q^H dQ but not the reflectors'
  /// tangents.
  ///
  ///   dt = Q2^H (db - dA x) - O22 t,   where O = Q^H dQ.
  ///
  /// Q fixes every (Z t; t) that is orthogonal to its reflectors, so Z = -inv(V1^H) V2^H, and O
  /// vanishes on those vectors. That gives O22 from O11 and from O21 = Q2^H dA inv(R). The signs
  /// that skipped reflectors leave out do not reach the tail.
  template <class Way>
  LIGASE_OUTLINE void turnTail(Way Do, const Limits<T> &Near, const View<T> &DA,
                               const View<T> &DB) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const Reflectors<T> &Q = Near.Q;
    const View<T> NearR = Near.triangle(Room);
    const View<T> V1 = subviews::unitLower(Q.V.rows(Short)), V2 = Q.V.rows(Tail);
    const View<T> MinusZ = solved(Room, V1.adjoint(), product(Room, V2.adjoint(), X.rows(Tail)));
    const View<T> Spin = Room.zeros<T>(A.Cols, A.Cols), Y = Room.zeros<T>(A.Cols, B.Cols);
    const View<T> W = Room.zeros<T>(A.Rows, B.Cols);
    Do(
        step::addProduct(Spin, 1, A.adjoint(), DA), step::solve(Spin, NearR.adjoint()),
        solveOnRight(Spin, NearR), [&] { makeSkew(Do, Spin); },
        addProductOnRight(Y, 1, DA.adjoint(), Residual), step::solve(Y, NearR.adjoint()),
        addProductOnRight(Y, 1, Spin, MinusZ), step::solve(Y, V1), addMatrix(W, 1, Long),
        addProductOnRight(W, -1, DA, solved(Room, NearR, MinusZ)),
        [&] { reflect<Way, T>(Do, Q, {}, true, {}, W); }, step::addProduct(W.rows(Tail), 1, V2, Y),
        step::clear(DB.rows(Tail)), addMatrix(DB.rows(Tail), 1, W.rows(Tail)));
  }
};

/// Whether each column of `Seeds` is a real multiple of that of `Tails`, to within rounding.
template <class T> bool areRadial(const View<T> &Tails, const View<T> &Seeds) {
  for (Index J = 0; J < Seeds.Cols; ++J) {
    const View<T> Own = Tails.columns({J, J + 1}), Seed = Seeds.columns({J, J + 1});
    const Index Largest = LargestEntry<T>(Own).Row;
    for (Index I = 0; I < Own.Rows; ++I) {
      const T Top = Seed.get(Largest, 0);
      const T Ratio = T(realPart(Top * reciprocalOrZero(Own.get(Largest, 0))));
      if (!(magnitude(Seed.get(I, 0) - Ratio * Own.get(I, 0)) <= 8 * Epsilon<T> * magnitude(Top)))
        return false;
    }
  }
  return true;
}

/// The factors tau, which the driver does not return. A real one follows from its vector. A
/// complex one is on the diagonal of U, where Q's leading columns A inv(R) are I - V U. Where
/// a reflector was skipped, U has 2 less the limit of tau, and the result is 0 to within rounding.
template <class T> View<T> recoverTau(Scratch &Room, const View<T> &A, const View<T> &F) {
  const Range Top = {0, F.Cols};
  const View<T> Tau = Room.zeros<T>(F.Cols, 1);
  if constexpr (IsComplex<T>) {
    const View<T> U = identity<T>(Room, F.Cols, F.Cols), Square = F.rows(Top);
    add(U, T(-1),
        solved(Room, subviews::upper(Square).transposed(), A.rows(Top).transposed()).transposed());
    solve(Room.context(), U, subviews::unitLower(Square));
    add(Tau, T(1), U.diagonalVector());
  }
  for (Index J = 0; J < F.Cols; ++J) {
    const View<T> V = F.block({J + 1, F.Rows}, {J, J + 1});
    if constexpr (!IsComplex<T>)
      put(Tau, J, 0, largestMagnitude(V) == 0 ? 0 : 2 / (1 + inner(V, V)));
    else if (V.Rows > 0 && magnitude(Tau.get(J, 0)) < 0.5)
      put(Tau, J, 0, -Tau.get(J, 0));
  }
  return Tau;
}

/// The drivers scale an operand that nears the end of the floats' range, and leave it scaled.
template <class T> bool isRescaled(const View<T> &X) {
  const RealOf<T> Smallest = (sizeof(RealOf<T>) == 4 ? 0x1p-126 : 0x1p-1022) / Epsilon<T>;
  const RealOf<T> Largest = largestMagnitude(X);
  return Largest > 0 && (Largest < Smallest || Largest > 1 / Smallest);
}

} // namespace detail

/// The tangent of all that the QR driver leaves: the factors `F`, and `X` with its tail.
template <class Way, class T>
LIGASE_OUTLINE void leastSquaresByQr(Way Do, Index Trans, bool AreFactorsWanted, View<T> A,
                                     View<T> F, const View<T> &B, const View<T> &X, View<T> DA,
                                     const View<T> &DB) {
  const bool IsWide = A.Rows < A.Cols;
  A = A.turned(IsWide, IsWide), F = F.turned(IsWide, IsWide), DA = DA.turned(IsWide, IsWide);
  Scratch Room(Do.Ctx);
  detail::TallSystem<T> System = {A, subviews::upper(F.rows({0, F.Cols})), B, X,
                                  (Trans == 'N') == IsWide};
  const bool HasTail = !System.IsUnderdetermined && System.Tail.size() > 0;
  // The first pivot is the length of the first column, unless A was scaled.
  const RealOf<T> Ratio = magnitude(F.get(0, 0)) / largestMagnitude(A.columns({0, 1}));
  const bool IsSuspect = !(Ratio > 0.99 && Ratio * Ratio < RealOf<T>(1.01) * RealOf<T>(A.Rows));
  if (((IsSuspect || F.Cols == 1) && detail::isRescaled(A)) || (HasTail && detail::isRescaled(B)))
    return Do(step::taint(DB, DA), [&] { undefine(Do, DB); }, [&] { undefine(Do, DA); });
  System.prepare(Room);

  const bool Stretches = Way::IsReverse && HasTail &&
                         detail::areRadial(System.X.rows(System.Tail), DB.rows(System.Tail));
  auto Tau = once<T>([&] { return detail::recoverTau(Room, A, F); });
  const auto Near = [&] { return detail::Limits<T>(Room, {F, Tau()}, RealOf<T>(0.5)); };
  const auto Factors = [&] {
    if (AreFactorsWanted && !isZero(DA))
      detail::factorsFromLimits(Do, Near(), DA, Room.zeros<T>(F.Cols, 1));
  };
  Do([&] { System.differentiate(Do, DA, DB); },
     step::when(HasTail && !Stretches, [&] { System.turnTail(Do, Near(), DA, DB); }),
     step::each({0, Stretches ? B.Cols : 0}, [&](Index J) { System.stretchTail(Do, J, DB); }),
     [&] { System.deliver(Do, DB); }, Factors);
}

/// The tangent of `X` and of its tail's length, for a driver that leaves no factors.
template <class Way, class T>
LIGASE_OUTLINE void leastSquares(Way Do, View<T> A, const View<T> &B, const View<T> &X, View<T> DA,
                                 const View<T> &DB) {
  if (DB.isEmpty() || (Way::IsReverse && isZero(DB)))
    return;
  const bool IsWide = A.Rows < A.Cols;
  A = A.turned(IsWide, IsWide), DA = DA.turned(IsWide, IsWide);
  Scratch Room(Do.Ctx);
  const View<T> F = expanded(Room, A), Work = Room.uninitialized<T>(A.Cols, 65);
  Index Info = 0;
  library::geqrf(F.Rows, F.Cols, F.Data, F.ColStep, Work.Data, Work.columns({1, 65}).Data,
                 64 * A.Cols, &Info);
  detail::TallSystem<T> System = {A, subviews::upper(F.rows({0, F.Cols})), B, X, IsWide};
  System.prepare(Room);
  Do([&] { System.differentiate(Do, DA, DB); },
     step::each({0, IsWide ? 0 : B.Cols}, [&](Index J) { System.stretchTail(Do, J, DB); }),
     [&] { System.deliver(Do, DB); });
}

/// The tangent of X = pinv(A) B by B alone, where all but `Rank` of the singular values `S` count
/// as zero. The driver says nothing of what it leaves below X.
template <class Way, class T>
LIGASE_OUTLINE void truncatedSolution(Way Do, Index Rank, const View<T> &A, const View<T> &S,
                                      const View<T> &DB) {
  using namespace step;
  if (isZero(DB))
    return;
  Scratch Room(Do.Ctx);
  const View<T> Pairs = singularPairs(Room, A).columns({0, Rank});
  const View<T> U = Pairs.rows({0, A.Rows}), V = Pairs.rows({A.Rows, Pairs.Rows});
  const View<T> Along = Room.zeros<T>(Rank, DB.Cols), Any = detail::witness<T>(Room);
  Do(step::taint(Any, DB.rows({0, A.Rows})),
     step::addProduct(Along, 1, U.adjoint(), DB.rows({0, A.Rows})),
     scaleEach(Along, [S](Index I, Index) { return 1 / realPart(S.get(I, 0)); }), step::clear(DB),
     step::addProduct(DB.rows({0, A.Cols}), 1, V, Along),
     step::taint(DB.rows({A.Cols, DB.Rows}), Any));
}

} // namespace ligase::rt

#endif

// Sylvester equations with upper quasi-triangular coefficients, for one matrix or for a pencil:
//
//   A X - X B = C        or        A R - L B = C,  D R - L E = F.
//
// The solve halves the longer side of the unknowns until one pair of diagonal blocks is left, so
// that nearly all its flops are the library's general products (Jonsson and Kagstrom's recursion).
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_SYLVESTER_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_SYLVESTER_H

#include "linalg/Steps.h"
#include "linalg/kernels/Tiny.h"

namespace ligase::rt {

namespace detail {

/// One general matrix, or two of one size.
template <class T> struct Pencil {
  View<T> Of[2];
  Index Count;

  Pencil() = default;
  Pencil(const View<T> &Only) : Of{Only, {}}, Count(1) {}
  Pencil(const View<T> &First, const View<T> &Second) : Of{First, Second}, Count(2) {}

  const View<T> &operator[](Index K) const { return Of[K]; }
  const View<T> &last() const { return Of[Count - 1]; }
  Range members() const { return {0, Count}; }
  Range rows() const { return {0, Of[0].Rows}; }

  /// Whether row `I` of a Schur form is the second of a diagonal block.
  bool continuesBlock(Index I) const {
    return !IsComplex<T> && I > 0 && I < Of[0].Rows && magnitude(Of[0].get(I, I - 1)) > 0;
  }
  Range blockAt(Index I) const {
    return continuesBlock(I) ? Range{I - 1, I + 1} : Range{I, I + 1 + continuesBlock(I + 1)};
  }
  bool isOneBlock(Range R) const {
    return R.size() == 1 || (R.size() == 2 && continuesBlock(R.End - 1));
  }
  /// Where to halve several blocks.
  Index middleOf(Range R) const {
    const Index Middle = R.Begin + R.size() / 2;
    return Middle + continuesBlock(Middle);
  }

  /// Whether entry (i, j) of the form's member `K` lies below its diagonal blocks.
  bool isBelow(Index K, Index I, Index J) const {
    return I > J + (K == 0 && continuesBlock(J + 1));
  }

  LIGASE_OUTLINE Pencil zerosLike(Scratch &Room) const {
    Pencil Result = *this;
    for (Index K = 0; K < Count; ++K)
      Result.Of[K] = Room.zeros<T>(Of[K].Rows, Of[K].Cols);
    return Result;
  }

  /// The zeros below the diagonal blocks of a form, which only an outer derivative tells from
  /// zeros.
  LIGASE_OUTLINE Pencil below(Scratch &Room) const {
    const Pencil Result = zerosLike(Room);
    for (Index K = 0; K < Count; ++K)
      fill(Result[K], [&](Index I, Index J) { return isBelow(K, I, J) ? Of[K].get(I, J) : T(0); });
    return Result;
  }

  bool isZero() const { return rt::isZero(Of[0]) && rt::isZero(last()); }
};

/// The recursion reads nothing below the diagonal blocks. Where an outer derivative moves the zeros
/// there, each correction by the whole matrices makes the solution right to one more order.
constexpr Index Corrections = 2;

/// The unknowns (R, L), or X alone, take the place of the right-hand sides.
template <class T> struct SylvesterSystem {
  Pencil<T> Left, Right, X;

  /// The equations of one pair of blocks. Those of the members in `Dropped`, which are bits, give
  /// way to R = 0 and then to L = 0. Returns false if they are singular.
  LIGASE_OUTLINE bool solveBlock(bool IsAdjoint, Range I, Range J, Index Dropped = 0) const {
    const Index P = I.size(), Q = J.size(), Size = P * Q;
    TinySystem<T> System(X.Count * Size, IsAdjoint);
    const auto ForEach = [&](auto Visit) LIGASE_INLINE_LAMBDA {
      for (Index K = 0, Place = 0; K < X.Count; ++K)
        for (Index B = 0; B < Q; ++B)
          for (Index A = 0; A < P; ++A)
            Visit(K, A, B, Place++);
    };
    ForEach([&](Index K, Index A, Index B, Index Place) {
      System[Place] = X[K].get(I.Begin + A, J.Begin + B);
      if (Dropped >> K & 1)
        return System.addCoefficient(Place, Dropped == 2 ? Place - Size : Place, 1);
      for (Index C = 0; C < P; ++C)
        System.addCoefficient(Place, C + B * P, Left[K].get(I.Begin + A, I.Begin + C));
      for (Index C = 0; C < Q; ++C)
        System.addCoefficient(Place, (X.Count - 1) * Size + A + C * P,
                              -Right[K].get(J.Begin + C, J.Begin + B));
    });
    if (!System.solve())
      return false;
    ForEach([&](Index K, Index A, Index B, Index Place) {
      put(X[K], I.Begin + A, J.Begin + B, System[Place]);
    });
    return true;
  }

  void solveBlockOrSpoil(bool IsAdjoint, Range I, Range J, Index Dropped = 0) const {
    if (!solveBlock(IsAdjoint, I, J, Dropped))
      makeNotANumber(X[0].block(I, J)), makeNotANumber(X.last().block(I, J));
  }

  /// Calls `Leaf` on each pair of blocks, after those that it depends on. With `IsLower` only the
  /// pairs below the diagonal are unknowns, and the rest of X counts as zero.
  template <class Way, class Function>
  LIGASE_OUTLINE void solve(Way Do, Range I, Range J, bool IsLower, const Function &Leaf) const {
    using namespace step;
    const bool IsOneRow = Left.isOneBlock(I), IsOneColumn = Right.isOneBlock(J);
    if (IsLower && (I.End <= J.Begin + 1 || (IsOneRow && I.Begin <= J.Begin))) {
      for (Index K = 0; K < X.Count; ++K)
        rt::clear(X[K].block(I, J));
      return;
    }
    if (IsOneRow && IsOneColumn)
      return Leaf(I, J);
    const bool SplitsRows = IsOneColumn || (!IsOneRow && I.size() >= J.size());
    const Index Middle = SplitsRows ? Left.middleOf(I) : Right.middleOf(J);
    Range FirstI = I, LaterI = I, FirstJ = J, LaterJ = J;
    (SplitsRows ? FirstI.Begin : FirstJ.End) = (SplitsRows ? LaterI.End : LaterJ.Begin) = Middle;
    const auto Substitute = [&](Index K) {
      const View<T> Later = X[K].block(LaterI, LaterJ);
      if (SplitsRows)
        Do(step::addProduct(Later, -1, Left[K].block(LaterI, FirstI), X[0].block(FirstI, J)));
      else
        Do(addProductOnRight(Later, 1, X.last().block(I, FirstJ), Right[K].block(FirstJ, LaterJ)));
    };
    Do([&] { solve(Do, FirstI, FirstJ, IsLower, Leaf); }, [&] { Do.each(X.members(), Substitute); },
       [&] { solve(Do, LaterI, LaterJ, IsLower, Leaf); });
  }

  template <class Way> LIGASE_OUTLINE void solveAll(Way Do) const {
    solve(Do, Left.rows(), Right.rows(), false,
          [this](Range I, Range J) { solveBlockOrSpoil(Way::IsReverse, I, J); });
  }
};

/// Solves in place, with the corrections that an outer derivative needs.
template <class Way, class T>
LIGASE_OUTLINE void solveSylvester(Way Do, const Pencil<T> &Left, const Pencil<T> &Right,
                                   const Pencil<T> &X) {
  using namespace step;
  if (X[0].isEmpty())
    return;
  Scratch Room(Do.Ctx);
  const Pencil<T> BelowLeft = Left.below(Room), BelowRight = Right.below(Room);
  const Index Rounds = BelowLeft.isZero() && BelowRight.isZero() ? 0 : Corrections;
  Pencil<T> Terms[Corrections + 1] = {X};
  for (Index Round = 1; Round <= Rounds; ++Round)
    Terms[Round] = X.zerosLike(Room);
  const auto FindTerm = [&](Index Round) {
    const Pencil<T> &Next = Terms[Round];
    const auto Defect = [&](Index K) {
      Do(step::addProduct(Next[K], -1, BelowLeft[K], Terms[Round - 1][0]),
         addProductOnRight(Next[K], 1, Terms[Round - 1].last(), BelowRight[K]));
    };
    Do(each({0, Round > 0 ? X.Count : 0}, Defect),
       [&] { SylvesterSystem<T>{Left, Right, Next}.solveAll(Do); });
  };
  const auto AddTerm = [&](Index Round) {
    Do.each(X.members(), [&](Index K) { Do(addMatrix(X[K], 1, Terms[Round][K])); });
  };
  Do(each({0, Rounds + 1}, FindTerm), each({1, Rounds + 1}, AddTerm));
}

/// `X` with its rows, its columns or both in the opposite order.
template <class T> View<T> flipped(View<T> X, bool Rows, bool Columns) {
  X = Rows ? subviews::upsideDown(X) : X;
  return Columns ? subviews::upsideDown(X.transposed()).transposed() : X;
}

} // namespace detail

/// X := the solution Y of op(A) Y + Sign Y op(B) = X. The adjoint of a form is upper
/// quasi-triangular again when it is read backwards.
template <class Way, class T>
LIGASE_OUTLINE void sylvester(Way Do, Index TransA, Index TransB, Index Sign, const View<T> &A,
                              const View<T> &B, const View<T> &X) {
  Scratch Room(Do.Ctx);
  const bool TurnsA = TransA != 'N', TurnsB = TransB != 'N';
  const auto Upright = [&](T Factor, const View<T> &Form, bool Turns) {
    return scaled(Room, Factor, detail::flipped(Form.turned(Turns, Turns), Turns, Turns));
  };
  const View<T> Left = Upright(1, A, TurnsA), Right = Upright(RealOf<T>(-Sign), B, TurnsB);
  const View<T> Own = detail::flipped(X, TurnsA, TurnsB), Y = Room.zeros<T>(X.Rows, X.Cols);
  Do(
      step::addMatrix(Y, 1, Own), [&] { detail::solveSylvester<Way, T>(Do, Left, Right, Y); },
      step::clear(X), step::addMatrix(Own, 1, Y));
}

/// (C, F) := the solution (R, L) of A R - L B = C and D R - L E = F, or of the adjoint system.
template <class Way, class T>
LIGASE_OUTLINE void coupledSylvester(Way Do, Index Trans, const View<T> &A, const View<T> &B,
                                     const View<T> &D, const View<T> &E, const View<T> &C,
                                     const View<T> &F) {
  const detail::Pencil<T> Left(A, D), Right(B, E), X(C, F);
  if (Trans == 'N')
    detail::solveSylvester(Do, Left, Right, X);
  else
    detail::solveSylvester(Direction<!Way::IsReverse>{Do.Ctx}, Left, Right, X);
}

template <class Way, class T> void withSign(Way, Index Sign, const View<T> &X) {
  scale(X, T(RealOf<T>(Sign)));
}

} // namespace ligase::rt

#endif

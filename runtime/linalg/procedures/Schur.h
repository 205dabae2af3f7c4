// The Schur form A = Z T Z^H, and that of a pencil, (A, B) = Q (S, T) Z^H.
//
// With the skew matrices R = Z^H dZ and L = Q^H dQ, each member of the form changes by
//
//   dS = Q^H dA Z + S R - L S.
//
// Below the diagonal blocks R and L solve the Sylvester equations that clear dS there. Inside a
// real block they keep it standard, and the phases of complex vectors are held.
//
// Between repeated eigenvalues that has no solution. The rotation is then held too (Clusters.h),
// and what it would have cleared *stays in the tangent of the form's zeros*. So the decomposition
// holds for the tangents always, and a result that does not depend on the basis of a cluster is
// right, provided that it is computed from the whole of the form. Reverse mode can tell both: the
// seed has no part along a held rotation, and is not zero at an entry that was kept.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_SCHUR_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_SCHUR_H

#include "linalg/SchurOperand.h"
#include "linalg/procedures/Clusters.h"

namespace ligase::rt {

/// How a routine came by its form, as rules/LapackSchur.td says it.
enum SchurKind : Index {
  Decomposed,
  /// A block that has not moved is as it was given.
  Reordered,
  /// And the diagonal of a complex pencil's second matrix is not made real.
  Exchanged
};

namespace detail {

/// Whether a square matrix is a multiple of the identity, to within `Noise`.
template <class T> LIGASE_OUTLINE bool isFlat(const View<T> &X, RealOf<T> Noise) {
  for (Index J = 0; J < X.Cols; ++J)
    for (Index I = 0; I < X.Rows; ++I)
      if (!(magnitude(X.get(I, J) - (I == J ? X.get(0, 0) : T(0))) <= Noise))
        return false;
  return true;
}

/// Whether the eigenvalues of a span are equal and not defective. They do not stay so if an outer
/// derivative moves them.
template <class T> LIGASE_OUTLINE bool isSemisimple(const View<T> &Form, Range Span) {
  const RealOf<T> Rounding = 16 * __builtin_elementwise_sqrt(RealOf<T>(Form.Rows)) * Epsilon<T>;
  return isFlat(Form.block(Span, Span), Rounding * largestMagnitude(Form)) &&
         !isMoving(Form.block(Span, Span));
}

/// Whether a routine may take column `J` of a member of the form for that of a triangle. None
/// solves by an entry that is zero, as the second matrix has at an infinite eigenvalue.
template <class T> bool mayCutColumn(Index Use, const View<T> &Member, Index J) {
  return Use & MayBeCutToTriangle ||
         (Use & MayBeSolvedBy &&
          magnitude(Member.get(J, J)) * LargestRotation<T> >
              largestMagnitude(Member.columns({J, J + 1})) &&
          magnitude(Member.get(J, J)) >
              1024 * Epsilon<T> * largestMagnitude(Member.diagonalVector()));
}

template <class Way, class T> class SchurTangent {
  using R = RealOf<T>;

public:
  /// `Bases` has Z and then Q. `D` has the tangents of the matrices on one side of the call, and
  /// those of the form on the other.
  SchurTangent(Way Do, Scratch &Room, Index Kind, const Clusters<T> &Held, const Pencil<T> &Form,
               const Pencil<T> &Bases, const Pencil<T> &D)
      : Do(Do), Kind(Kind), Held(Held), Form(Form), Bases(Bases), D(D), Spins(D.zerosLike(Room)) {}

  /// The tangents of the bases may be empty.
  LIGASE_OUTLINE void run(const Pencil<T> &DBases) {
    using namespace step;
    const Index Rounds = 1 + Corrections * !isTriangular();
    const auto Deliver = [&](Index K) {
      if (!DBases[K].isEmpty())
        Do(step::clear(DBases[K]), step::addProduct(DBases[K], 1, Bases[K], Spins[K]));
    };
    Do(each(D.members(), [&](Index K) { changeBasis(K); }),
       each({0, Rounds}, [&](Index) { turnBetweenBlocks(); }),
       each(Form.rows(), [&](Index I) { turnInsideBlock(I); }),
       each(D.members(), [&](Index K) { clearBelow(K); }), each(D.members(), Deliver));
  }

  /// In reverse mode, the largest part of the seed along a held rotation.
  R Leak = 0;

private:
  bool isTriangular() const {
    Scratch Room(Do.Ctx);
    return Form.below(Room).isZero();
  }

  bool hasMoved(Range Block) const {
    bool HasMoved = Kind == Decomposed;
    for (Index J = Block.Begin; J < Block.End; ++J)
      for (Index I = 0; I < Bases[0].Rows; ++I)
        HasMoved |= I != J && magnitude(Bases[0].get(I, J)) > NoiseOfBasis<T>;
    return HasMoved;
  }

  /// `Rate` is that of a held rotation, which is zero.
  LIGASE_OUTLINE void hold(const View<T> &Rate, bool Counts = true) {
    if (Way::IsReverse && Counts)
      Leak = greatest(Leak, largestMagnitude(Rate));
    clear(Rate);
  }

  LIGASE_OUTLINE void changeBasis(Index K) const {
    Scratch Room(Do.Ctx);
    const View<T> Half = Room.zeros<T>(D[K].Rows, D[K].Cols);
    Do(step::addProductOnRight(Half, 1, D[K], Bases[0]), step::clear(D[K]),
       step::addProduct(D[K], 1, Bases.last().adjoint(), Half));
  }

  /// Turns the vectors `Own` at the skew rates `By`.
  LIGASE_OUTLINE void turn(Range Own, const Pencil<T> &By) const {
    using namespace step;
    Do.each(D.members(), [&](Index K) {
      Do(step::addProduct(D[K].columns(Own), 1, Form[K].columns(Own), By[0]),
         addProductOnRight(D[K].rows(Own), -1, By.last(), Form[K].rows(Own)),
         addMatrix(Spins[K].block(Own, Own), 1, By[K]));
    });
  }

  LIGASE_OUTLINE void solveBlock(const SylvesterSystem<T> &System, Range I, Range J) {
    const Index Dropped = Held.code(I.Begin, J.Begin);
    const auto Hold = [&] {
      for (Index K = 0; K < D.Count; ++K)
        if (Dropped >> K & 1)
          hold(System.X[K].block(I, J));
    };
    Do(Hold, [&] { System.solveBlockOrSpoil(Way::IsReverse, I, J, Dropped); });
  }

  LIGASE_OUTLINE void turnBetweenBlocks() {
    using namespace step;
    Scratch Room(Do.Ctx);
    const SylvesterSystem<T> System = {Form, Form, D.zerosLike(Room)};
    const Pencil<T> &X = System.X;
    const auto Solve = [&] {
      System.solve(Do, Form.rows(), Form.rows(), true,
                   [&](Range I, Range J) { solveBlock(System, I, J); });
    };
    const auto Reflect = [&](Index K) {
      Do(addMatrix(subviews::strictUpper(X[K]), -1, subviews::strictLower(X[K]).adjoint()));
    };
    Do(each(D.members(), [&](Index K) { Do(addMatrix(X[K], -1, D[K])); }), Solve,
       each(D.members(), Reflect), [&] { turn(Form.rows(), X); });
  }

  /// Does nothing unless a block begins at row `I`.
  LIGASE_OUTLINE void turnInsideBlock(Index I) {
    const Range Block = Form.blockAt(I);
    if (Block.Begin != I || (!IsComplex<T> && (Block.size() == 1 || !hasMoved(Block))))
      return;
    Scratch Room(Do.Ctx);
    Pencil<T> By = D;
    for (Index K = 0; K < D.Count; ++K)
      By.Of[K] = Room.zeros<T>(Block.size(), Block.size());
    if constexpr (IsComplex<T>)
      turnPhases(I, By);
    else
      keepStandard(Block, By);
  }

  /// The left phase of a pencil keeps the diagonal of its second matrix real, unless that is zero.
  void turnPhases(Index I, const Pencil<T> &By) {
    using namespace step;
    const Range Own = {I, I + 1};
    const R Beta = realPart(Form.last().get(I, I));
    const bool IsTied = D.Count == 2 && Kind != Exchanged &&
                        Beta * LargestRotation<T> > largestMagnitude(Form[1].columns(Own));
    const bool HasMoved = hasMoved(Own);
    const auto Hold = [&](Index K) { Do([&] { hold(By[K], HasMoved); }, [&] { skew(By[K]); }); };
    const View<R> Imaginary = imaginaryParts(subviews::at(D.last(), I, I));
    const auto Tie = [&] {
      Do(addScalar(By[1], 1, By[0]), addScalar(imaginaryParts(By[1]), 1 / Beta, Imaginary));
    };
    Do(
        each({0, D.Count - IsTied}, Hold), when(IsTied, Tie), [&] { turn(Own, By); },
        when(IsTied, step::clear(Imaginary)));
  }

  static void skew(const View<T> &Rate) { clear(realParts(Rate)); }

  /// The rate of each basis is the entry below the diagonal of `By`.
  void keepStandard(Range Block, const Pencil<T> &By) {
    using namespace step;
    const Index I = Block.Begin, J = I + 1;
    const bool IsHeld = Held.holdsInside(Block);
    const View<T> Right = subviews::at(By[0], 1, 0), Left = subviews::at(By.last(), 1, 0);
    const auto Entry = [&](Index Row, Index Col) { return subviews::at(D.last(), Row, Col); };
    const auto EqualiseDiagonal = [&] {
      const R Weight = 1 / (2 * (Form[0].get(I, J) + Form[0].get(J, I)));
      Do(addScalar(Right, Weight, Entry(J, J)), addScalar(Right, -Weight, Entry(I, I)));
    };
    const auto KeepDiagonal = [&] {
      const R P = Form[1].get(I, I), Q = Form[1].get(J, J);
      const R Weight = R(!IsHeld) / (IsHeld ? 1 : (P - Q) * (P + Q));
      Do(addScalar(Right, P * Weight, Entry(I, J)), addScalar(Right, Q * Weight, Entry(J, I)),
         addScalar(Left, Q / P, Right), addScalar(Left, 1 / P, Entry(J, I)));
    };
    const auto Reflect = [&](Index K) {
      Do(addScalar(subviews::at(By[K], 0, 1), -1, subviews::at(By[K], 1, 0)));
    };
    Do([&] { hold(Right, IsHeld); }, when(D.Count == 1 && !IsHeld, EqualiseDiagonal),
       when(D.Count == 2, KeepDiagonal), each(D.members(), Reflect), [&] { turn(Block, By); },
       when(D.Count == 2 && !IsHeld, step::clear(Entry(I, J))));
  }

  /// Takes away the rounding of what the rotations have cleared.
  LIGASE_OUTLINE void clearBelow(Index K) const {
    update(D[K], [&](Index I, Index J, T Old) {
      return Form.isBelow(K, I, J) && !Held.keeps(K, I, J) ? T(0) : Old;
    });
  }

  Way Do;
  Index Kind;
  Clusters<T> Held;
  Pencil<T> Form, Bases, D, Spins;
};

/// Gives `Marks` a weight at each part of the tangent that holding left in the form, if the seed
/// or `Uses` suggests that the program took it for zero. A multiple of the identity is a trace,
/// which at a semisimple eigenvalue needs nothing else.
template <class T>
LIGASE_OUTLINE void markUnread(const Index (&Uses)[2], const Clusters<T> &Held,
                               const Pencil<T> &Form, const Pencil<T> &Seeds,
                               const Pencil<T> &Marks) {
  const auto IsUnread = [&](Index K, Index I, Index J) {
    return seemsZero(subviews::at(Seeds[K], I, J));
  };
  Held.forEachSpan([&](Range Span) {
    for (Index K = 0; K < Form.Count; ++K) {
      const View<T> Seed = Seeds[K].block(Span, Span);
      const RealOf<T> Largest = largestMagnitude(Seed);
      if (seemsZero(Seed) ||
          (Form.Count == 1 && !(Uses[K] & (MayBeCutToTriangle | MayBeSolvedBy)) &&
           isSemisimple(Form[0], Span) &&
           isFlat(Seed, __builtin_elementwise_sqrt(Epsilon<T>) * Largest)))
        continue;
      for (Index J = Span.Begin; J < Span.End; ++J) {
        const bool IsCut = mayCutColumn(Uses[K], Form[K], J);
        for (Index I = J + 1; I < Span.End; ++I)
          if (Held.keeps(K, I, J) && (IsCut || IsUnread(K, I, J)))
            put(Marks[K], I, J, arbitraryWeight<T>(I, J, K));
      }
    }
  });
  for (Index I = 1; Form.Count == 1 && I < Form[0].Rows; ++I)
    if (Form.continuesBlock(I) && Held.holdsInside({I - 1, I + 1}) &&
        IsUnread(0, I - 1, I - 1) != IsUnread(0, I, I))
      put(Marks[0], I, I, 1), put(Marks[0], I - 1, I - 1, -1);
}

template <class T>
LIGASE_OUTLINE void schurAdjoint(Direction<true> Do, Index Kind, const Index (&Uses)[2],
                                 const Clusters<T> &Held, const Pencil<T> &Form,
                                 const Pencil<T> &Bases, const Pencil<T> &D,
                                 const Pencil<T> &DBases) {
  using R = RealOf<T>;
  const R Root = __builtin_elementwise_sqrt(Epsilon<T>);
  Scratch Room(Do.Ctx);
  const Pencil<T> Marks = D.zerosLike(Room);
  markUnread(Uses, Held, Form, D, Marks);
  R Seed = 0;
  for (Index K = 0; K < D.Count; ++K)
    Seed += largestMagnitude(DBases[K]) + largestMagnitude(Form[K]) * largestMagnitude(D[K]);
  SchurTangent<Direction<true>, T> Whole(Do, Room, Kind, Held, Form, Bases, D);
  Whole.run(DBases);
  if (Whole.Leak > Root * Seed)
    return makeNotANumber(D[0]), makeNotANumber(D.last());
  if (largestMagnitude(Marks[0]) + largestMagnitude(Marks.last()) == 0)
    return;
  // Only the entries of the matrices that move those parts lose their derivative.
  SchurTangent<Direction<true>, T>(Do, Room, Kind, Held, Form, Bases, Marks).run({{}, {}});
  const R Noise = Root * greatest(largestMagnitude(Marks[0]), largestMagnitude(Marks.last()));
  for (Index K = 0; K < D.Count; ++K)
    update(D[K], [&](Index I, Index J, T Old) {
      return magnitude(Marks[K].get(I, J)) <= Noise ? Old : spoilt(Old);
    });
}

/// A routine that reads a triangle would lose what `D` keeps below its diagonal.
template <class T>
LIGASE_OUTLINE void spoilTriangle(Direction<false> Do, const Clusters<T> &Held, Index K, Index Use,
                                  const View<T> &Member, const View<T> &D) {
  Held.forEachSpan([&](Range Span) {
    bool IsLost = false;
    for (Index J = Span.Begin; J < Span.End; ++J)
      if (mayCutColumn(Use, Member, J))
        for (Index I = J + 1; I < Span.End; ++I)
          IsLost |= Held.keeps(K, I, J) && !seemsZero(subviews::at(D, I, J));
    if (IsLost)
      undefine(Do, D.block(Span, Span));
  });
}

template <class Way, class T>
void schurForms(Way Do, Index Kind, const Index (&Uses)[2], const Clusters<T> &Held,
                const Pencil<T> &Form, const Pencil<T> &Bases, const Pencil<T> &D,
                const Pencil<T> &DBases) {
  if (D[0].isEmpty())
    return;
  if constexpr (Way::IsReverse) {
    schurAdjoint(Do, Kind, Uses, Held, Form, Bases, D, DBases);
    for (Index K = 0; K < D.Count; ++K)
      if (Kind != Decomposed && Uses[K] & MayBeDecomposed)
        markAsRead(D[K]);
  } else {
    Scratch Room(Do.Ctx);
    SchurTangent<Way, T>(Do, Room, Kind, Held, Form, Bases, D).run(DBases);
    for (Index K = 0; K < D.Count; ++K)
      spoilTriangle(Do, Held, K, Uses[K], Form[K], D[K]);
  }
}

} // namespace detail

/// Takes `D` from the tangent of Z T Z^H to that of T, and sets that of Z unless it is empty.
template <class Way, class T>
LIGASE_OUTLINE void schurForm(Way Do, Index Kind, Index Use, const View<T> &Held,
                              const View<T> &Form, const View<T> &Z, const View<T> &D,
                              const View<T> &DZ) {
  detail::schurForms<Way, T>(Do, Kind, {Use, 0}, {Held}, Form, Z, D, DZ);
}

/// The same for a pencil.
template <class Way, class T>
LIGASE_OUTLINE void pencilForm(Way Do, Index Kind, Index UseOfA, Index UseOfB, const View<T> &Held,
                               const View<T> &A, const View<T> &B, const View<T> &Q,
                               const View<T> &Z, const View<T> &DA, const View<T> &DB,
                               const View<T> &DQ, const View<T> &DZ) {
  detail::schurForms<Way, T>(Do, Kind, {UseOfA, UseOfB}, {Held}, {A, B}, {Z, Q}, {DA, DB},
                             {DZ, DQ});
}

} // namespace ligase::rt

#endif

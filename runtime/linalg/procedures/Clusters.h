// Which rotations of its vectors does a Schur form leave undetermined?
//
// The rotation between two diagonal blocks solves a Sylvester equation. It is singular at a
// repeated eigenvalue. At a defective one the computed values lie apart by a root of the rounding,
// but the solution grows all the same. So the equations are solved once for a right-hand side of
// the size of the form, and each rotation that outgrows a limit is *held* at zero. No rotation that
// remains is large, so the terms of a result that does not depend on it cancel accurately.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_CLUSTERS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_CLUSTERS_H

#include "linalg/procedures/Sylvester.h"

namespace ligase::rt {

namespace detail {

template <class T> constexpr RealOf<T> LargestRotation = sizeof(RealOf<T>) == 4 ? 0x1p12 : 0x1p20;

/// The rounding error of a second derivative grows as the cube of a rotation, so it holds more.
template <class T>
constexpr RealOf<T> LargestMovingRotation = sizeof(RealOf<T>) == 4 ? 0x1p7 : 0x1p12;

/// The error that an entry of a basis may have, if that was solved for.
template <class T> constexpr RealOf<T> NoiseOfBasis = sizeof(RealOf<T>) == 4 ? 0x1p-17 : 0x1p-36;

/// Whether an outer derivative may move an entry of `X`.
template <class T> LIGASE_OUTLINE bool isMoving(const View<T> &X) {
  for (Index J = 0; J < X.Cols; ++J)
    for (Index I = 0; I < X.Rows; ++I)
      if (const RealOf<T> Re = realPart(X.get(I, J)), Im = imaginaryPart(X.get(I, J));
          !isJust(Re, Re) || !isJust(Im, Im))
        return true;
  return false;
}

/// A number of either sign that is unrelated to those of other places.
template <class T> T arbitraryWeight(Index I, Index J, Index K) {
  const uint64_t Hash =
      uint64_t(I * I * 7919 + J * J * J + I * J * 31 + K + 1) * 0x9E3779B97F4A7C15U;
  return RealOf<T>((Hash >> 31 & 1 ? 0x1p-17 : -0x1p-17) * double(0x10000 + (Hash >> 48)));
}

/// The eigenvalue `Alpha` / `Beta` of a diagonal block. Of a pair, it is the one above the axis.
template <class T> struct BlockValue {
  using R = RealOf<T>;

  Complex<R> Alpha, Beta;
  /// For a pair, the largest entry of the block beside its diagonal, on the scale of `Alpha`.
  R Coupling = 0;

  LIGASE_OUTLINE BlockValue(const Pencil<T> &Form, Range Block) {
    const auto Entry = [&](Index K, Index I, Index J) {
      const T Own = K < Form.Count ? Form[K].get(Block.Begin + I, Block.Begin + J) : T(I == J);
      return Complex<R>(realPart(Own), imaginaryPart(Own));
    };
    Alpha = Entry(0, 0, 0), Beta = Entry(1, 0, 0);
    if (Block.size() == 1)
      return;
    // The first matrix times the adjugate of the second.
    const R P = Beta.Re, U = Entry(1, 0, 1).Re, Q = Entry(1, 1, 1).Re;
    const R A = Alpha.Re * Q, B = Entry(0, 0, 1).Re * P - Alpha.Re * U, C = Entry(0, 1, 0).Re * Q;
    const R D = Entry(0, 1, 1).Re * P - Entry(0, 1, 0).Re * U;
    const R Square = -B * C - (A - D) * (A - D) / 4;
    const R Root = __builtin_elementwise_sqrt(greatest<R>(Square, 0));
    Beta = P * Q, Alpha = {(A + D) / 2, Beta.Re < 0 ? -Root : Root};
    Coupling = greatest(magnitude(B), magnitude(C));
  }
};

/// What is held, as a square matrix of small whole numbers, so that a record can name it.
///
/// Below the diagonal are the members of the form, as bits, whose tangent keeps that entry. Above
/// it, 1 says that the rotation inside a block is held. A *span* is the least range of rows that
/// takes in some such entries and cuts through none. On the diagonal is the end of the row's span.
template <class T> struct Clusters {
  View<T> Codes;

  Index code(Index I, Index J) const { return Index(realPart(Codes.get(I, J))); }
  bool keeps(Index K, Index I, Index J) const { return I > J && code(I, J) >> K & 1; }
  bool holdsInside(Range Block) const { return code(Block.Begin, Block.Begin + 1) != 0; }
  bool isInSpan(Index I) const { return code(I, I) != 0; }

  template <class Function> void forEachSpan(Function Visit) const {
    for (Index I = 0; I < Codes.Rows; I = greatest(I + 1, code(I, I)))
      if (isInSpan(I))
        Visit(Range{I, code(I, I)});
  }
};

template <class T> class ClusterSearch {
  using R = RealOf<T>;

public:
  /// The first `Leading` eigenvalues were selected. What turns their subspace is never held for
  /// accuracy alone.
  ClusterSearch(Scratch &Room, const Pencil<T> &Form, Index Leading)
      : Form(Form), Leading(Leading),
        Limit(isMoving(Form[0]) || isMoving(Form.last()) ? LargestMovingRotation<T>
                                                         : LargestRotation<T>),
        Codes(Room.zeros<T>(Form[0].Rows, Form[0].Rows)) {
    for (Index K = 0; K < Form.Count; ++K)
      Scales[K] = largestMagnitude(Form[K]);
  }

  LIGASE_OUTLINE View<T> run(Context &Ctx) const {
    if (Codes.isEmpty())
      return Codes;
    Scratch Room(Ctx);
    const SylvesterSystem<T> Probe = {Form, Form, Form.zerosLike(Room)};
    for (Index K = 0; K < Form.Count; ++K)
      fill(Probe.X[K], [&](Index I, Index J) {
        return I > J ? arbitraryWeight<T>(I, J, K) * T(sizeOfPair(K, J, I)) : T(0);
      });
    Probe.solve(Direction<false>{Ctx}, Form.rows(), Form.rows(), true, [&](Range I, Range J) {
      if (!areTwins(J, I) && solvesWithinLimit(Probe, I, J))
        return;
      for (Index K = 0; K < Form.Count; ++K)
        clear(Probe.X[K].block(I, J));
      const T Code = R(keepersAt(J));
      fill(Codes.block(I, J), [Code](Index, Index) { return Code; });
    });
    for (Index I = 0; I < Codes.Rows; ++I)
      if (Form.continuesBlock(I))
        examinePair({I - 1, I + 1});
    markSpans();
    return Codes;
  }

private:
  R size(Index K, Index I, Index J) const {
    const T Entry = K < Form.Count ? Form[K].get(I, J) : T(I == J);
    return greatest(magnitude(realPart(Entry)), magnitude(imaginaryPart(Entry)));
  }

  /// Two eigenvalues are close on their own scale, unless the rest of the form dwarfs that.
  R sizeOfPair(Index K, Index First, Index Second) const {
    return greatest(greatest(size(K, First, First), size(K, Second, Second)),
                    greatest(size(K, First, Second), Scales[K] / 8192));
  }

  /// Whether rounding could have split one value into two that lie `Gap` apart.
  bool isSplitByRounding(R Gap, R Coupling) const {
    const R Scale = Scales[0] * Scales[1];
    return !(Scale > 0) || (Gap / Scale) * (Gap / Scale) <= 16 * Epsilon<T> * (Coupling / Scale);
  }

  bool areTwins(Range First, Range Second) const {
    if (First.size() + Second.size() > 2)
      return false;
    const Index I = First.Begin, J = Second.Begin;
    const auto Minor = [&](Index Row, Index Col) {
      return magnitude(Form.Count == 1
                           ? Form[0].get(Row, Col) - (Row == Col ? Form[0].get(I, I) : T(0))
                           : Form[0].get(Row, Col) * Form[1].get(I, I) -
                                 Form[1].get(Row, Col) * Form[0].get(I, I));
    };
    return isSplitByRounding(Minor(J, J), Minor(I, J));
  }

  bool solvesWithinLimit(const SylvesterSystem<T> &Probe, Range I, Range J) const {
    const R Largest = J.Begin < Leading && I.End > Leading ? LargestRotation<T> : Limit;
    bool IsWithin = Probe.solveBlock(false, I, J);
    for (Index K = 0; K < Probe.X.Count; ++K)
      for (Index Col = J.Begin; Col < J.End; ++Col)
        for (Index Row = I.Begin; Row < I.End; ++Row)
          IsWithin &= magnitude(Probe.X[K].get(Row, Col)) <= Largest;
    return IsWithin;
  }

  /// The left vectors of a pencil can still keep one of its matrices triangular. That is the one by
  /// whose block a program is likely to solve: the second if it is real, and otherwise the larger.
  Index keepersAt(Range Block) const {
    if (Form.Count == 1)
      return 1;
    const R First = largestMagnitude(Form[0].block(Block, Block));
    const R Second = largestMagnitude(Form[1].block(Block, Block));
    if (!(First * LargestRotation<T> > Scales[0]) && !(Second * LargestRotation<T> > Scales[1]))
      return 3;
    if (!(Second * Scales[0] * 1024 >= First * Scales[1]) || Second == 0)
      return 2;
    return IsComplex<T> && First > Second && First * Scales[1] * 1024 > Second * Scales[0] ? 2 : 1;
  }

  /// A block of order 2 is standard if its diagonal entries are equal, or in a pencil if the second
  /// matrix is diagonal there. A normal block, or a multiple of the identity, is so at any angle.
  void examinePair(Range Block) const {
    const Index I = Block.Begin, J = I + 1, K = Form.Count - 1;
    const R Lever = K == 0 ? magnitude(Form[0].get(I, J) + Form[0].get(J, I))
                           : magnitude(size(1, I, I) - size(1, J, J));
    put(Codes, I, J, R(!(Lever * Limit > sizeOfPair(K, I, J))));
    const BlockValue<T> Value(Form, Block);
    const R Gap = 2 * magnitude(Value.Alpha.Im);
    put(Codes, J, I,
        R(isSplitByRounding(Gap, Value.Coupling) ||
          !(Gap * LargestRotation<T> >
            sizeOfPair(0, I, J) * greatest(size(1, I, I), size(1, J, J)))));
  }

  void markSpans() const {
    for (Index Begin = 0, End = 1; Begin < Codes.Rows; Begin = End++) {
      for (Index J = Begin; J < End; ++J)
        for (Index I = End; I < Codes.Rows; ++I)
          End = realPart(Codes.get(I, J)) > 0 ? I + 1 : End;
      for (Index I = Begin; End > Begin + 1 && I < End; ++I)
        put(Codes, I, I, R(End));
    }
  }

  Pencil<T> Form;
  Index Leading;
  R Limit;
  View<T> Codes;
  R Scales[2] = {1, 1};
};

} // namespace detail

template <class T> View<T> clustersOf(Scratch &Room, const View<T> &Form, Index Leading) {
  return detail::ClusterSearch<T>(Room, Form, Leading).run(Room.context());
}

template <class T>
View<T> clustersOf(Scratch &Room, const View<T> &First, const View<T> &Second, Index Leading) {
  return detail::ClusterSearch<T>(Room, {First, Second}, Leading).run(Room.context());
}

// runtime/checks/FormReads.cpp
LIGASE_ENTRY Index __ligase_watch_form(Context *Ctx, Index Order, Index RealBytes);
LIGASE_ENTRY void __ligase_watch_entry(Context *Ctx, Index Form, Index Place, const void *Address,
                                       Index IsKept);

/// Has the uses of the clusters' blocks counted, in member `K` of a form. Returns that member's
/// number, or 0 if it has none.
template <class T>
LIGASE_OUTLINE Index watchClusters(Context &Ctx, const View<T> &Codes, Index K,
                                   const View<T> &Member) {
  const detail::Clusters<T> Held = {Codes};
  Index Number = 0;
  Held.forEachSpan([&](Range Span) {
    Number = Number ? Number : __ligase_watch_form(&Ctx, Codes.Rows, sizeof(RealOf<T>));
    for (Index J = Span.Begin; J < Span.End; ++J)
      for (Index I = Span.Begin; I < Span.End; ++I)
        __ligase_watch_entry(&Ctx, Number, I + J * Codes.Rows, Member.block({I, I}, {J, J}).Data,
                             Held.keeps(K, I, J));
  });
  return Number;
}

/// Whether the leading `Count` eigenvalues are not separated from the others.
template <class T> bool splitsCluster(const View<T> &Codes, Index Count) {
  return Count > 0 && Count < Codes.Rows &&
         detail::Clusters<T>{Codes}.code(Count - 1, Count - 1) > Count;
}

} // namespace ligase::rt

#endif

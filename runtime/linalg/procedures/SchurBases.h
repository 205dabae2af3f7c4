// The Schur vectors that a routine has not returned, or has multiplied into the caller's.
//
// One basis of a pencil follows from the other. Otherwise the library finds them again from a copy
// of the input, and they are NaN unless it also finds the same form, since the order is its own
// choice. A pencil's come side by side, Q and then Z.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_SCHURBASES_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_SCHURBASES_H

#include "linalg/procedures/Clusters.h"

#include "LapackSchurLibrary.inc"

namespace ligase::rt {

namespace detail {

template <class T> LIGASE_OUTLINE bool agrees(const View<T> &X, const View<T> &Wanted) {
  const RealOf<T> Noise = __builtin_elementwise_sqrt(Epsilon<T>) * largestMagnitude(Wanted);
  bool IsSame = true;
  for (Index J = 0; J < X.Cols; ++J)
    for (Index I = 0; I < X.Rows; ++I)
      IsSame &= magnitude(X.get(I, J) - Wanted.get(I, J)) <= Noise;
  return IsSame;
}

template <class T> class SchurReplay {
  using R = RealOf<T>;

public:
  /// The bases start as the identity.
  LIGASE_OUTLINE SchurReplay(Scratch &Room, const Pencil<T> &Given)
      : N(Given[0].Rows), Bases(Room.zeros<T>(N, Given.Count * N)), Work(Room.context()),
        Form(Given), Values(Work.zeros<T>(N, 3)) {
    for (Index K = 0; K < Form.Count; ++K) {
      Form.Of[K] = expanded(Work, Given[K]);
      fill(Bases.columns({K * N, K * N + N}).diagonalVector(), [](Index, Index) { return 1; });
    }
  }

  void decompose() {
    R *Reals = Work.uninitialized<R>(N, 1).Data;
    withWorkSpace<T>(Work, [&](T *Space, Index Length) {
      library::gees('V', 'N', nullptr, N, Form[0].Data, N, &Count, values(0), values(1), basis(0),
                    N, Space, Length, Reals, &Unused, &Info);
    });
  }

  template <bool IsBlocked> void decomposePencil() {
    R *Reals = Work.uninitialized<R>(8 * N, 1).Data;
    withWorkSpace<T>(Work, [&](T *Space, Index Length) {
      const auto Call = [&](auto... Arguments) {
        if constexpr (IsBlocked)
          library::gges3(Arguments...);
        else
          library::gges(Arguments...);
      };
      Call('V', 'V', 'N', nullptr, N, Form[0].Data, N, Form[1].Data, N, &Count, values(0),
           values(1), values(2), basis(0), N, basis(1), N, Space, Length, Reals, &Unused, &Info);
    });
  }

  void reorder(const void *Selected) {
    R Estimates[2];
    library::trsen('N', 'V', Selected, N, Form[0].Data, N, basis(0), N, values(0), values(1),
                   &Count, Estimates, Estimates + 1, space(), spaceLength(), &Unused, 1, &Info);
  }

  void reorderPencil(const void *Selected) {
    R Estimates[4];
    library::tgsen(0, 1, 1, Selected, N, Form[0].Data, N, Form[1].Data, N, values(0), values(1),
                   values(2), basis(0), N, basis(1), N, &Count, Estimates, Estimates + 1,
                   Estimates + 2, space(), spaceLength(), &Unused, 1, &Info);
  }

  void exchange(Index From, Index To) {
    if constexpr (IsComplex<T>)
      library::complexTrexc('V', N, Form[0].Data, N, basis(0), N, From, To, &Info);
    else
      library::trexc('V', N, Form[0].Data, N, basis(0), N, From, To, space(), &Info);
  }

  void exchangePencil(Index From, Index To) {
    if constexpr (IsComplex<T>)
      library::complexTgexc(1, 1, N, Form[0].Data, N, Form[1].Data, N, basis(0), N, basis(1), N,
                            From, To, &Info);
    else
      library::tgexc(1, 1, N, Form[0].Data, N, Form[1].Data, N, basis(0), N, basis(1), N, From, To,
                     space(), spaceLength(), &Info);
  }

  /// The choice that leads to `Sorted`, as logicals of `Bytes` each. The program's function is not
  /// asked again. Sorting keeps the order among the `Leading` eigenvalues, and among the others.
  LIGASE_OUTLINE const void *selectionFor(const Pencil<T> &Sorted, Index Leading, Index Bytes) {
    const View<int32_t> Selected = Work.zeros<int32_t>(Bytes / 4, N);
    for (Index I = 0, Front = 0, Back = Leading; I < N; I = Form.blockAt(I).End) {
      const Range Block = Form.blockAt(I);
      const BlockValue<T> Own(Form, Block);
      const auto Distance = [&](Index J) {
        const BlockValue<T> Other(Sorted, Sorted.blockAt(J));
        return magnitude(Own.Alpha * Other.Beta - Other.Alpha * Own.Beta) /
               (magnitude(Other.Alpha) + magnitude(Other.Beta));
      };
      const bool IsSelected = Front < Leading && (Back >= N || Distance(Front) <= Distance(Back));
      put(Selected, 0, I, IsSelected);
      (IsSelected ? Front : Back) += Block.size();
    }
    return Selected.Data;
  }

  /// Gives the vectors the signs or phases that `Wanted` shows. A form that was sorted in two calls
  /// is not held as it is in one, so an outer derivative also needs this to fix every rotation.
  LIGASE_OUTLINE void matchPhases(const Pencil<T> &Wanted, bool WasSorted) {
    bool IsFixed = true;
    for (Index J = 0; J < N; ++J) {
      const Index Own =
          magnitude(Wanted[0].get(J, J)) > magnitude(Wanted.last().get(J, J)) ? 0 : Form.Count - 1;
      Index Row = 0;
      for (Index I = 0; I < J; ++I)
        Row = magnitude(Wanted[0].get(I, J)) > magnitude(Wanted[0].get(Row, J)) ? I : Row;
      const T Right = J > 0 ? phaseBetween(Form[0], Wanted[0], Row, J, IsFixed) : T(1);
      turn(Form.Count - 1, J, Right, true);
      turn(0, J,
           Form.Count == 1 ? conj(Right) : phaseBetween(Form[Own], Wanted[Own], J, J, IsFixed),
           false);
    }
    if (WasSorted && (isMoving(Wanted[0]) || isMoving(Wanted.last())) &&
        ((IsComplex<T> && !IsFixed) ||
         !seemsZero(ClusterSearch<T>(Work, Wanted, 0).run(Work.context()))))
      Info = 1;
  }

  LIGASE_OUTLINE View<T> basesFor(const Pencil<T> &Wanted) const {
    bool IsSame = Info == 0;
    for (Index K = 0; K < Form.Count; ++K)
      IsSame &= agrees(Form[K], Wanted[K]);
    if (!IsSame)
      makeNotANumber(Bases);
    return Bases;
  }

private:
  /// The factor that takes an entry of `From` to that of `To`, or 1 if that is too small to tell.
  static T phaseBetween(const View<T> &From, const View<T> &To, Index I, Index J, bool &IsFixed) {
    const R Size = magnitude(From.get(I, J));
    if (!(Size >
          __builtin_elementwise_sqrt(Epsilon<T>) * largestMagnitude(To.columns({J, J + 1}))) ||
        To.get(I, J) == T(0))
      return IsFixed = false, T(1);
    const T Ratio = To.get(I, J) / From.get(I, J);
    return Ratio / T(magnitude(Ratio));
  }

  /// Multiplies a column or a row of the form, and makes up for it in basis `K`.
  void turn(Index K, Index J, T Factor, bool IsColumn) {
    for (Index Member = 0; Member < Form.Count; ++Member)
      scale(Form[Member].turned(!IsColumn, false).columns({J, J + 1}), Factor);
    if (IsColumn || Form.Count == 2)
      scale(Bases.columns({K * N + J, K * N + J + 1}), conjIf(!IsColumn, Factor));
  }

  T *basis(Index K) const { return Bases.Data + K * N * N; }
  T *values(Index K) const { return Values.Data + K * N; }
  Index spaceLength() const { return 4 * N + 16; }
  T *space() { return Work.uninitialized<T>(spaceLength(), 1).Data; }

  Index N;
  View<T> Bases;
  Scratch Work;
  Pencil<T> Form;
  View<T> Values;
  Index Count = 0, Unused = 0, Info = 0;
};

/// Sets `X` to inv(A) B, and returns whether that is unitary to within rounding.
template <class T>
LIGASE_OUTLINE bool solvesToUnitary(Context &Ctx, const View<T> &A, const View<T> &B,
                                    const View<T> &X) {
  Scratch Room(Ctx);
  const Index N = A.Rows;
  const View<T> Solution = expanded(Room, B), Miss = identity<T>(Room, N, N);
  Index Info = 0;
  library::gesv(N, N, expanded(Room, A).Data, N, Room.uninitialized<Index>(N, 1).Data,
                Solution.Data, N, &Info);
  addProduct(Ctx, Miss, T(-1), Solution, Solution.adjoint());
  clear(X), add(X, T(1), Solution);
  return Info == 0 && magnitude(Miss) <= NoiseOfBasis<T> * RealOf<T>(N);
}

/// Sets Q to (A + c B) Z inv(S + c T), for a c that keeps the blocks far from singular. Returns
/// whether that is unitary to within rounding.
template <class T>
LIGASE_OUTLINE bool findLeftBasis(Context &Ctx, const Pencil<T> &Given, const Pencil<T> &Form,
                                  const View<T> &Z, const View<T> &Q) {
  using R = RealOf<T>;
  const Index N = Z.Rows;
  const R First = largestMagnitude(Form[0]), Second = largestMagnitude(Form[1]);
  const R Unit = First > 0 && Second > 0 ? First / Second : 1;
  R Shift = 0, Margin = -1;
  for (Index Try = 0; Try < 6; ++Try) {
    const R Own = Unit * R((Try % 2 ? -0.13 : 0.17) * double(1 << Try));
    R Least = 1;
    for (Index I = 0; I < N; ++I) {
      const T Alpha = Form[0].get(I, I), Beta = T(Own) * Form[1].get(I, I);
      if (const R Size = magnitude(Alpha) + magnitude(Beta); magnitude(Alpha + Beta) < Least * Size)
        Least = magnitude(Alpha + Beta) / Size;
    }
    if (Least > Margin)
      Margin = Least, Shift = Own;
  }
  Scratch Room(Ctx);
  const auto Shifted = [&](const Pencil<T> &Pair) {
    const View<T> Sum = expanded(Room, Pair[0].adjoint());
    return add(Sum, T(Shift), Pair[1].adjoint()), Sum;
  };
  return solvesToUnitary(Ctx, Shifted(Form), product(Room, Z.adjoint(), Shifted(Given)),
                         Q.adjoint());
}

/// Sets the other half of `Both` from Q, or from Z.
template <class T>
LIGASE_OUTLINE bool completeBases(Context &Ctx, const Pencil<T> &Given, const Pencil<T> &Form,
                                  bool HasLeft, const View<T> &Both) {
  const Index N = Both.Rows;
  const View<T> Halves[] = {Both.columns({0, N}), Both.columns({N, 2 * N})};
  const auto Turned = [&](const Pencil<T> &X) -> Pencil<T> {
    return {X[0].turned(HasLeft, HasLeft), X[1].turned(HasLeft, HasLeft)};
  };
  return findLeftBasis(Ctx, Turned(Given), Turned(Form), Halves[!HasLeft], Halves[HasLeft]);
}

/// An outer reverse sweep would find a part along the held rotations in the seed of each of two
/// calls, although those cancel. So there the bases are tied to what the program's own call has
/// returned.
template <class T, class Function>
View<T> basesOfReordering(Scratch &Room, const Pencil<T> &Old, const Pencil<T> &New,
                          const Pencil<T> &Before, const Pencil<T> &After, Function Reorder) {
  const Index N = Old[0].Rows;
  const bool IsMoving = isMoving(New[0]) || isMoving(New.last());
  if (IsMoving) {
    const View<T> Bases = Room.zeros<T>(N, Old.Count * N);
    bool IsKnown[2] = {};
    for (Index K = 0; K < Old.Count; ++K)
      IsKnown[K] = !Before[K].isEmpty() && solvesToUnitary(Room.context(), Before[K], After[K],
                                                           Bases.columns({K * N, K * N + N}));
    if (IsKnown[0] + IsKnown[1] == Old.Count ||
        (IsKnown[0] != IsKnown[1] && completeBases(Room.context(), Old, New, IsKnown[0], Bases)))
      return Bases;
  }
  SchurReplay<T> Again(Room, Old);
  Reorder(Again);
  if (IsMoving)
    Again.matchPhases(New, false);
  return Again.basesFor(New);
}

} // namespace detail

template <class T>
LIGASE_OUTLINE View<T> schurBasis(Scratch &Room, Index Bytes, Index Leading, const View<T> &A,
                                  const View<T> &Form) {
  detail::SchurReplay<T> Again(Room, A);
  Again.decompose();
  if (Leading > 0)
    Again.reorder(Again.selectionFor(Form, Leading, Bytes));
  Again.matchPhases(Form, Leading > 0);
  return Again.basesFor(Form);
}

/// At least one of `Q` and `Z` is empty.
template <bool IsBlocked, class T>
LIGASE_OUTLINE View<T> pencilBases(Scratch &Room, Index Sort, Index Bytes, Index Leading,
                                   const View<T> &A, const View<T> &B, const View<T> &FormOfA,
                                   const View<T> &FormOfB, const View<T> &Q, const View<T> &Z) {
  const Index N = A.Rows;
  const bool HasLeft = !Q.isEmpty();
  const View<T> Known = HasLeft ? Q : Z;
  const detail::Pencil<T> Form(FormOfA, FormOfB);
  if (!Known.isEmpty()) {
    const View<T> Both = Room.zeros<T>(N, 2 * N);
    add(Both.columns({HasLeft ? 0 : N, HasLeft ? N : 2 * N}), T(1), Known);
    if (detail::completeBases<T>(Room.context(), {A, B}, Form, HasLeft, Both))
      return Both;
  }
  detail::SchurReplay<T> Again(Room, {A, B});
  Again.template decomposePencil<IsBlocked>();
  if (Sort == 'S')
    Again.reorderPencil(Again.selectionFor(Form, Leading, Bytes));
  Again.matchPhases(Form, Sort == 'S');
  const View<T> Both = Again.basesFor(Form);
  if (!Known.isEmpty() &&
      (detail::isMoving(Known) ||
       !detail::agrees(Both.columns({HasLeft ? 0 : N, HasLeft ? N : 2 * N}), Known)))
    makeNotANumber(Both);
  return Both;
}

// The bases of a reordering, which has taken the form from `Old` to `New`, and the caller's vectors
// from `Q` to `NewQ` and from `Z` to `NewZ`.

template <class T>
LIGASE_OUTLINE View<T> reorderingBasis(Scratch &Room, const Pivots &Selected, const View<T> &Old,
                                       const View<T> &New, const View<T> &Q, const View<T> &NewQ) {
  return detail::basesOfReordering<T>(Room, Old, New, Q, NewQ,
                                      [&](auto &Again) { Again.reorder(Selected.Data); });
}

template <class T>
LIGASE_OUTLINE View<T> exchangeBasis(Scratch &Room, Index From, Index To, const View<T> &Old,
                                     const View<T> &New, const View<T> &Q, const View<T> &NewQ) {
  return detail::basesOfReordering<T>(Room, Old, New, Q, NewQ,
                                      [&](auto &Again) { Again.exchange(From, To); });
}

template <class T>
LIGASE_OUTLINE View<T> reorderingBases(Scratch &Room, const Pivots &Selected, const View<T> &OldA,
                                       const View<T> &OldB, const View<T> &NewA,
                                       const View<T> &NewB, const View<T> &Q, const View<T> &Z,
                                       const View<T> &NewQ, const View<T> &NewZ) {
  return detail::basesOfReordering<T>(Room, {OldA, OldB}, {NewA, NewB}, {Q, Z}, {NewQ, NewZ},
                                      [&](auto &Again) { Again.reorderPencil(Selected.Data); });
}

template <class T>
LIGASE_OUTLINE View<T> exchangeBases(Scratch &Room, Index From, Index To, const View<T> &OldA,
                                     const View<T> &OldB, const View<T> &NewA, const View<T> &NewB,
                                     const View<T> &Q, const View<T> &Z, const View<T> &NewQ,
                                     const View<T> &NewZ) {
  return detail::basesOfReordering<T>(Room, {OldA, OldB}, {NewA, NewB}, {Q, Z}, {NewQ, NewZ},
                                      [&](auto &Again) { Again.exchangePencil(From, To); });
}

} // namespace ligase::rt

#endif

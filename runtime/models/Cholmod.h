// CHOLMOD's objects, which are the same in SuiteSparse 5 to 7, and what its models share.
#ifndef LIGASE_RUNTIME_MODELS_CHOLMOD_H
#define LIGASE_RUNTIME_MODELS_CHOLMOD_H

#include "Sparse.h"

namespace ligase::rt::sparse::cholmod {

/// The values of `xtype` that are not complex, and that of `itype` for 64 bits.
enum : int { PatternOnly = 0, Real = 1, LongIndices = 2 };

/// Which entries of a matrix with an `stype` are meant.
enum class Reading : uint8_t { AsStored, AsSymmetric };

/// Gives each entry off the diagonal its mirror image, and drops those on the side of `Ignored`.
inline Entries mirrored(const Entries &Stored, int Ignored) {
  Entries All;
  for (const Entry &Each : Stored) {
    if (Ignored * Index(Each.Row - Each.Column) > 0)
      continue;
    All.append(Each);
    if (Each.Row != Each.Column)
      All.append({Each.Column, Each.Row, Each.Slot});
  }
  return All;
}

struct Sparse {
  Index Rows, Columns, Room;
  void *Starts, *Indices, *Counts;
  double *Values, *ImaginaryParts;
  int Symmetry, IndexType, ValueType, Precision, IsSorted, IsPacked;

  /// A program's own matrix need not say how much room it has.
  Index room() const { return IsPacked ? integers(Starts)[Columns] : Room; }
  Integers integers(const void *First) const { return {First, IndexType == LongIndices}; }
  Entries entries(Reading How = Reading::AsSymmetric) const {
    Entries Stored = entriesOfColumns(Columns, integers(Starts), integers(Indices),
                                      integers(IsPacked ? nullptr : Counts));
    return Symmetry && How == Reading::AsSymmetric ? mirrored(Stored, Symmetry) : std::move(Stored);
  }
  LIGASE_INLINE void change() { changes(this, Starts, Indices, Counts, Values); }
};

struct Triplets {
  Index Rows, Columns, Room, Count;
  void *RowIndices, *ColumnIndices;
  double *Values, *ImaginaryParts;
  int Symmetry, IndexType, ValueType, Precision;

  Index room() const { return Room; }
  /// An entry on either side of the diagonal counts.
  Entries entries(Reading How = Reading::AsSymmetric) const {
    const bool AreLong = IndexType == LongIndices;
    Entries Stored = entriesOfTriplets(Count, {RowIndices, AreLong}, {ColumnIndices, AreLong});
    return Symmetry && How == Reading::AsSymmetric ? mirrored(Stored, 0) : std::move(Stored);
  }
  LIGASE_INLINE void change() { changes(this, RowIndices, ColumnIndices, Values); }
};

struct Dense {
  Index Rows, Columns, Room, Step;
  double *Values, *ImaginaryParts;
  int ValueType, Precision;

  Index room() const { return Room; }
  Entries entries(Reading = {}) const {
    Entries All(Rows * Columns);
    for (Index J = 0; J < Columns; ++J)
      for (Index I = 0; I < Rows; ++I)
        All[I + J * Rows] = {int(I), int(J), I + J * Step};
    return All;
  }
  LIGASE_INLINE void change() { changes(this, Values); }
};

struct Factor {
  Index Order, FailedColumn;
  void *Permutation, *ColumnCounts, *InversePermutation;
  // By columns.
  Index Room;
  void *Starts, *Indices;
  double *Values, *ImaginaryParts;
  void *Counts, *Next, *Previous;
  // By supernodes, each of which is a dense block.
  Index Supernodes, SupernodalIndexCount, SupernodalRoom, LargestUpdate, LargestSolve;
  void *FirstColumns, *IndexStarts, *ValueStarts, *SupernodalIndices;
  int Ordering, HasRoots, IsSupernodal, IsMonotonic, IndexType, ValueType, Precision, UsesGpu;

  Index room() const { return IsSupernodal ? SupernodalRoom : Room; }
  Integers integers(const void *First) const { return {First, IndexType == LongIndices}; }
  Integers indices() const { return integers(IsSupernodal ? SupernodalIndices : Indices); }

  /// Visits the number of each column, and its `Line`.
  template <class Visitor> void forEachLine(Visitor Visit) const {
    for (Index J = 0; !IsSupernodal && J < Order; ++J)
      Visit(J, Line{integers(Starts)[J] + 1, integers(Starts)[J] + 1, integers(Counts)[J] - 1});
    for (Index S = 0; IsSupernodal && S < Supernodes; ++S) {
      const Index First = integers(FirstColumns)[S], Start = integers(IndexStarts)[S];
      const Index Height = integers(IndexStarts)[S + 1] - Start;
      for (Index C = 0; C < integers(FirstColumns)[S + 1] - First; ++C)
        Visit(First + C,
              Line{integers(ValueStarts)[S] + C * Height + C + 1, Start + C + 1, Height - C - 1});
    }
  }

  Entries entries(Reading = {}) const {
    Entries All;
    forEachLine([&](Index J, Line Own) {
      for (Index At = -1; At < Own.Count; ++At)
        All.append({int(indices()[Own.Start + At]), int(J), Own.Slot + At});
    });
    return All;
  }
  LIGASE_INLINE void change() { changes(this, Starts, Indices, Counts, Values); }
};

/// Whether there is an object whose values can have derivatives.
template <class Object> LIGASE_INLINE bool hasDerivatives(const Object *Of) {
  return isDerived() && unseen([=] {
           if (Of && Of->ValueType != PatternOnly && (Of->ValueType != Real || Of->Precision != 0))
             stop("CHOLMOD has derivatives only for real matrices of doubles; if this one is "
                  "constant, mark the function that works on it inactive");
           return Of && Of->ValueType == Real;
         });
}

/// It is empty unless the matrix has derivatives.
LIGASE_INLINE Reals packedCopy(const Dense *Of) {
  const bool IsDerived = hasDerivatives(Of);
  return {IsDerived ? Of->Values : nullptr, IsDerived ? Of->Rows : 0, IsDerived ? Of->Columns : 0,
          IsDerived ? Of->Step : 0};
}

/// The library has made or changed the values of `Of`.
template <class Object> LIGASE_INLINE void renewValues(Object *Of) {
  if (Of && Of->Values)
    renew(Of->Values, unseen([=] {
            const Index Room = std::is_same_v<Object, Factor> ? Of->room() : Of->Room;
            const Index Reals = Of->ValueType == Real || Of->ImaginaryParts ? Room : 2 * Room;
            return Of->Precision ? Reals / 2 : Reals;
          }));
}

/// Returns a new object of the library's, which is constant.
template <class Caller> LIGASE_INLINE auto make(void *Common, Caller Call) {
  changes(Common);
  auto *Made = unseen(Call);
  renew(Made), renewValues(Made);
  return Made;
}

/// For a function that changes nothing but its `cholmod_common`.
template <class Caller> LIGASE_INLINE auto ask(void *Common, Caller Call) {
  changes(Common);
  return unseen(Call);
}

/// The library's result, with no derivative.
template <class Caller> LIGASE_INLINE double askReal(void *Common, Caller Call) {
  double Result = 0, *const Place = &Result;
  renew(Place);
  ask(Common, [=] { *Place = Call(); });
  return Result;
}

/// Gives each entry of `To` the derivative of the entries of `From` at `Source(i, j)`.
template <class Input, class Output, class Finder = SamePlace>
LIGASE_INLINE Output *gather(const Input *From, Output *To, Finder Source = {}) {
  if (hasDerivatives(To) && hasDerivatives(From))
    addDerivative(From->Values, To->Values, [=] {
      return createGatherMap(To->entries(Reading::AsStored), EntryIndex(From->entries()), Source);
    });
  return To;
}

/// `Call` rearranges `From` in place. Then `Finish(result, old values, old entries)` may give
/// derivatives.
template <class Object, class Caller, class Finisher>
LIGASE_INLINE auto rearrange(Object *From, void *Common, Caller Call, Finisher Finish) {
  const bool IsDerived = hasDerivatives(From);
  const Reals Old(IsDerived ? From->Values : nullptr,
                  IsDerived ? unseen([=] { return From->room(); }) : 0);
  auto *Before = unseen([=] { return IsDerived ? create<EntryIndex>(From->entries()) : nullptr; });
  const double *OldPlace = From ? From->Values : nullptr;
  if (From)
    From->change();
  const auto Result = ask(Common, Call);
  // An array that the program has put there has a shadow, which the new one does not take over.
  if (double *Now = unseen([=] { return From ? From->Values : nullptr; }); Now != OldPlace)
    From->Values = Now;
  renewValues(From);
  Finish(Result, Old, Before);
  drop(Before);
  return Result;
}

/// Gives the entries of `To` the derivatives of the old ones in their places.
template <class Object>
LIGASE_INLINE void regather(const double *Old, const EntryIndex *Before, Object *To) {
  if (Before && hasDerivatives(To))
    addDerivative(Old, To->Values, [=] {
      return createGatherMap(To->entries(Reading::AsStored), *Before, SamePlace());
    });
}

/// `Call` copies the values of an object, slot for slot.
template <class Object, class Caller>
LIGASE_INLINE Object *copy(const Object *From, void *Common, Caller Call) {
  Object *To = make(Common, Call);
  if (hasDerivatives(To))
    passDerivatives(From->Values, To->Values,
                    unseen([=] { return std::min(From->room(), To->room()); }));
  return To;
}

template <class Object, class Caller>
LIGASE_INLINE int destroy(Object **Handle, void *Common, Caller Call) {
  changes(Handle);
  if (Handle && *Handle)
    (*Handle)->change();
  return ask(Common, Call);
}

/// Visits the row and the column of each term of A A', and the slots of its two factors. Only the
/// `Count` columns in `Used` count, if there is such a list.
template <class Visitor>
void forEachTermOfSquare(const Sparse &A, const void *Used, Index Count, Visitor Visit) {
  const EntryIndex All(A.entries());
  for (Index At = 0; At < (Used ? Count : A.Columns); ++At)
    for (const Entry &Right : All.column(A.integers(Used).orSame(At)))
      for (const Entry &Left : All.column(Right.Column))
        Visit(Left.Row, Right.Row, Left.Slot, Right.Slot);
}

} // namespace ligase::rt::sparse::cholmod

/// A model for both widths, which differ in nothing that it is passed.
#define LIGASE_CHOLMOD(Result, Name, ...)                                                          \
  LIGASE_AROUND(Result, cholmod_##Name, __VA_ARGS__)                                               \
  LIGASE_AROUND(Result, cholmod_l_##Name, __VA_ARGS__)

#endif

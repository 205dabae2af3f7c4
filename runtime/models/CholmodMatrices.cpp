// Models of the functions of CHOLMOD that make, convert and multiply matrices.
#include "Cholmod.h"

namespace ligase::rt::sparse::cholmod {

/// A zero that the library does not store may have had a derivative, which no entry can take.
template <class Caller> LIGASE_INLINE Sparse *compress(Dense *From, void *Common, Caller Call) {
  Sparse *To = gather(From, make(Common, Call));
  if (hasDerivatives(To))
    addDerivative(From->Values, To->Values, [=]() -> LinearMap * {
      Array<Index> Dropped;
      for (const Entry &Each : From->entries())
        if (From->Values[Each.Slot] == 0)
          Dropped.append(Each.Slot);
      return Dropped.empty()
                 ? nullptr
                 : create<DroppedMap>(std::move(Dropped),
                                      "cholmod_dense_to_sparse drops a zero that has a derivative; "
                                      "build the matrix from triplets, which keeps zeros");
    });
  return To;
}

template <class Caller>
LIGASE_INLINE int copyInto(const Dense *From, Dense *To, void *Common, Caller Call) {
  changes(To ? To->Values : nullptr);
  const int Succeeded = ask(Common, Call);
  for (Index J = 0; Succeeded && J < To->Columns; ++J) {
    if (!hasDerivatives(To))
      return renewValues(To), Succeeded;
    for (Index I = 0; I < To->Rows; ++I)
      To->Values[I + J * To->Step] = From->Values[I + J * From->Step];
  }
  return Succeeded;
}

/// `Call` changes the room of an object, and leaves its values in their slots.
template <class Object, class Caller>
LIGASE_INLINE int resize(Object *Of, void *Common, Caller Call) {
  const Index OldRoom = unseen([=] { return Of ? Of->room() : 0; });
  return rearrange(Of, Common, Call, [=](int, const double *Old, const EntryIndex *Before) {
    if (Before)
      passDerivatives(Old, Of->Values, std::min(OldRoom, Of->Room));
  });
}

template <class Caller> LIGASE_INLINE int reorder(Sparse *Of, void *Common, Caller Call) {
  return rearrange(Of, Common, Call, [=](int, const double *Old, const EntryIndex *Before) {
    regather(Old, Before, Of);
  });
}

/// `ForEachTerm` visits the row and the column of each product, and the slots of its factors. This
/// lists those that `Of` has a place for.
template <class Enumerator> Array<Term> termsOf(const Sparse &Of, Enumerator ForEachTerm) {
  const EntryIndex Places(Of.entries(Reading::AsStored));
  Array<Term> All;
  ForEachTerm([&](Index I, Index J, Index Left, Index Right) {
    for (const Entry &Target : Places.at(I, J))
      All.append({Target.Slot, Left, Right});
  });
  return All;
}

/// Adds the derivatives of such products to those of `To`.
template <class Enumerator>
LIGASE_INLINE void addTerms(Sparse *To, const double *Left, const double *Right,
                            Enumerator ForEachTerm) {
  const Reals Sums(To->Room);
  addProducts(Sums, Left, Right, [=] { return termsOf(*To, ForEachTerm); });
  passDerivatives(Sums, To->Values, To->Room);
}

LIGASE_INLINE void addMultiple(Sparse *To, const double *Multiple, const Sparse *Of) {
  const double Factor = Multiple ? *Multiple : 1;
  addTerms(To, &Factor, Of->Values, [=](auto Visit) {
    for (const Entry &Each : Of->entries())
      Visit(Each.Row, Each.Column, 0, Each.Slot);
  });
}

LIGASE_INLINE Sparse *asSum(Sparse *Sum, const double *Alpha, Sparse *A, const double *Beta,
                            Sparse *B) {
  if (hasDerivatives(Sum))
    addMultiple(Sum, Alpha, A), addMultiple(Sum, Beta, B);
  return Sum;
}

LIGASE_INLINE Sparse *asProduct(Sparse *Product, const Sparse *A, const Sparse *B) {
  if (hasDerivatives(Product))
    addTerms(Product, A->Values, B->Values, [=](auto Visit) {
      const EntryIndex Columns(A->entries());
      for (const Entry &Right : B->entries())
        for (const Entry &Left : Columns.column(Right.Row))
          Visit(Left.Row, Right.Column, Left.Slot, Right.Slot);
    });
  return Product;
}

LIGASE_INLINE Sparse *asSquare(Sparse *Square, const Sparse *A, const void *Used, Index Count) {
  if (hasDerivatives(Square))
    addTerms(Square, A->Values, A->Values,
             [=](auto Visit) { forEachTermOfSquare(*A, Used, Count, Visit); });
  return Square;
}

/// Y = alpha op(A) X + beta Y.
template <class Caller>
LIGASE_INLINE int multiply(const Sparse *A, bool Transposes, const double *Alpha,
                           const double *Beta, const Dense *X, Dense *Y, void *Common,
                           Caller Call) {
  const bool IsDerived = hasDerivatives(Y);
  const Reals Old = packedCopy(Y);
  changes(Y ? Y->Values : nullptr);
  const int Succeeded = ask(Common, Call);
  if (Succeeded && !IsDerived)
    renewValues(Y);
  if (!Succeeded || !IsDerived)
    return Succeeded;
  const Index Rows = Y->Rows, Columns = Y->Columns, Step = X->Step;
  const double *Values = A->Values, *Given = X->Values;
  const Reals Product(Rows * Columns);
  forEachOf([=] { return A->entries(); },
            [&](const Entry &Each) {
              const Index I = Transposes ? Each.Column : Each.Row,
                          K = Transposes ? Each.Row : Each.Column;
              for (Index J = 0; J < Columns; ++J)
                Product[I + J * Rows] += Values[Each.Slot] * Given[K + J * Step];
            });
  for (Index J = 0; J < Columns; ++J)
    for (Index I = 0; I < Rows; ++I) {
      // Where beta is 0, Y need not have been set.
      const double Before = Old[I + J * Rows];
      double &Entry = Y->Values[I + J * Y->Step];
      Entry = withValue(*Alpha * Product[I + J * Rows] +
                            (isJust(*Beta, 0) || __builtin_isnan(Before) ? 0 : *Beta * Before),
                        Entry);
    }
  return Succeeded;
}

template <class Caller>
LIGASE_INLINE int scale(const Dense *Scales, int Sides, Sparse *A, void *Common, Caller Call) {
  enum : int { Whole, ByRows, ByColumns, ByBoth };
  const bool IsDerived = hasDerivatives(A);
  const Reals Old(IsDerived ? A->Values : nullptr,
                  IsDerived ? unseen([=] { return A->room(); }) : 0);
  changes(A ? A->Values : nullptr);
  const int Succeeded = ask(Common, Call);
  if (Succeeded && !IsDerived)
    renewValues(A);
  if (Succeeded && IsDerived)
    forEachOf([=] { return A->entries(Reading::AsStored); },
              [&](const Entry &Each) {
                const double *S = Scales->Values;
                const double Factor = Sides == Whole ? S[0]
                                                     : (Sides == ByColumns ? 1 : S[Each.Row]) *
                                                           (Sides == ByRows ? 1 : S[Each.Column]);
                A->Values[Each.Slot] = withValue(Factor * Old[Each.Slot], A->Values[Each.Slot]);
              });
  return Succeeded;
}

/// The largest sum of sizes in a row or in a column, or the length of a vector.
template <class Object, class Caller>
LIGASE_INLINE double norm(const Object *A, int Kind, void *Common, Caller Call) {
  enum : int { OfRows, OfColumns, Euclidean };
  const double Norm = askReal(Common, Call);
  if (!(Norm > 0) || !hasDerivatives(A))
    return Norm;
  const Index Count = Kind == OfRows ? A->Rows : A->Columns;
  const Reals Sums(Count);
  forEachOf([=] { return A->entries(); },
            [&](const Entry &Each) {
              const double Size = __builtin_fabs(A->Values[Each.Slot]);
              Sums[Kind == OfRows ? Each.Row : Each.Column] +=
                  Kind == Euclidean ? Size * Size : Size;
            });
  double Largest = 0;
  for (Index At = 0; At < Count; ++At)
    Largest = __builtin_fmax(Largest, Sums[At]);
  return withValue(Kind == Euclidean ? __builtin_sqrt(Largest) : Largest, Norm);
}

} // namespace ligase::rt::sparse::cholmod

using namespace ligase::rt;
using namespace ligase::rt::sparse;
using namespace ligase::rt::sparse::cholmod;

// clang-format off
LIGASE_CHOLMOD(int, start, (void *C), (C), return ask(C, Call))
LIGASE_CHOLMOD(int, finish, (void *C), (C), return ask(C, Call))
LIGASE_CHOLMOD(int, defaults, (void *C), (C), return ask(C, Call))
LIGASE_CHOLMOD(int, free_work, (void *C), (C), return ask(C, Call))
LIGASE_CHOLMOD(int, check_common, (void *C), (C), return ask(C, Call))
LIGASE_CHOLMOD(int, print_common, (const char *Name, void *C), (Name, C), return ask(C, Call))
LIGASE_CHOLMOD(Index, nnz, (Sparse *A, void *C), (A, C), return ask(C, Call))

/// What each of the three kinds of matrix has.
#define LIGASE_CHOLMOD_MATRIX(Name, Object)                                                        \
  LIGASE_CHOLMOD(int, free_##Name, (Object **A, void *C), (A, C), return destroy(A, C, Call))      \
  LIGASE_CHOLMOD(Object *, copy_##Name, (Object *A, void *C), (A, C), return copy(A, C, Call))     \
  LIGASE_CHOLMOD(int, check_##Name, (Object *A, void *C), (A, C), return ask(C, Call))             \
  LIGASE_CHOLMOD(int, print_##Name, (Object *A, const char *Title, void *C), (A, Title, C),        \
                 return ask(C, Call))

LIGASE_CHOLMOD_MATRIX(sparse, Sparse)
LIGASE_CHOLMOD_MATRIX(triplet, Triplets)
LIGASE_CHOLMOD_MATRIX(dense, Dense)

// Constants.
LIGASE_CHOLMOD(Sparse *, allocate_sparse,
               (size_t M, size_t N, size_t Room, int Sorted, int Packed, int S, int X, void *C),
               (M, N, Room, Sorted, Packed, S, X, C), return make(C, Call))
LIGASE_CHOLMOD(Triplets *, allocate_triplet, (size_t M, size_t N, size_t Room, int S, int X, void *C),
               (M, N, Room, S, X, C), return make(C, Call))
LIGASE_CHOLMOD(Dense *, allocate_dense, (size_t M, size_t N, size_t Step, int X, void *C),
               (M, N, Step, X, C), return make(C, Call))
LIGASE_CHOLMOD(Sparse *, spzeros, (size_t M, size_t N, size_t Room, int X, void *C),
               (M, N, Room, X, C), return make(C, Call))
LIGASE_CHOLMOD(Sparse *, speye, (size_t M, size_t N, int X, void *C), (M, N, X, C), return make(C, Call))
LIGASE_CHOLMOD(Dense *, zeros, (size_t M, size_t N, int X, void *C), (M, N, X, C), return make(C, Call))
LIGASE_CHOLMOD(Dense *, ones, (size_t M, size_t N, int X, void *C), (M, N, X, C), return make(C, Call))
LIGASE_CHOLMOD(Dense *, eye, (size_t M, size_t N, int X, void *C), (M, N, X, C), return make(C, Call))

// Conversions.
LIGASE_CHOLMOD(Sparse *, triplet_to_sparse, (Triplets *T, size_t Room, void *C), (T, Room, C),
               return gather(T, make(C, Call)))
LIGASE_CHOLMOD(Triplets *, sparse_to_triplet, (Sparse *A, void *C), (A, C),
               return gather(A, make(C, Call)))
LIGASE_CHOLMOD(Dense *, sparse_to_dense, (Sparse *A, void *C), (A, C), return gather(A, make(C, Call)))
LIGASE_CHOLMOD(Sparse *, dense_to_sparse, (Dense *X, int Mode, void *C), (X, Mode, C),
               return compress(X, C, Call))
LIGASE_CHOLMOD(Sparse *, copy, (Sparse *A, int S, int Mode, void *C), (A, S, Mode, C),
               return gather(A, make(C, Call)))
LIGASE_CHOLMOD(int, copy_dense2, (Dense *X, Dense *Y, void *C), (X, Y, C),
               return copyInto(X, Y, C, Call))
LIGASE_CHOLMOD(int, reallocate_sparse, (size_t Room, Sparse *A, void *C), (Room, A, C),
               return resize(A, C, Call))
LIGASE_CHOLMOD(int, reallocate_triplet, (size_t Room, Triplets *T, void *C), (Room, T, C),
               return resize(T, C, Call))
LIGASE_CHOLMOD(int, sort, (Sparse *A, void *C), (A, C), return reorder(A, C, Call))

// Parts and rearrangements.
LIGASE_CHOLMOD(Sparse *, band, (Sparse *A, Index Low, Index High, int Mode, void *C),
               (A, Low, High, Mode, C), return gather(A, make(C, Call)))
LIGASE_CHOLMOD(int, band_inplace, (Index Low, Index High, int Mode, Sparse *A, void *C),
               (Low, High, Mode, A, C), return reorder(A, C, Call))
LIGASE_CHOLMOD(Sparse *, transpose, (Sparse *A, int Mode, void *C), (A, Mode, C),
               return gather(A, make(C, Call), [](Index I, Index J) { return Place{J, I}; }))
LIGASE_CHOLMOD(Sparse *, ptranspose, (Sparse *A, int Mode, void *P, void *Used, size_t Count, void *C),
               (A, Mode, P, Used, Count, C),
               return gather(A, make(C, Call), [=](Index I, Index J) {
                 return Place{A->integers(P).orSame(J), A->Symmetry ? A->integers(P).orSame(I) : I};
               }))
LIGASE_CHOLMOD(Sparse *, submatrix,
               (Sparse *A, void *Rows, Index M, void *Columns, Index N, int Mode, int Sorts, void *C),
               (A, Rows, M, Columns, N, Mode, Sorts, C),
               return gather(A, make(C, Call), [=](Index I, Index J) {
                 return Place{M < 0 ? I : A->integers(Rows).orSame(I),
                              N < 0 ? J : A->integers(Columns).orSame(J)};
               }))
LIGASE_CHOLMOD(Sparse *, horzcat, (Sparse *A, Sparse *B, int Mode, void *C), (A, B, Mode, C),
               return gather(B, gather(A, make(C, Call)),
                             [=](Index I, Index J) { return Place{I, J - A->Columns}; }))
LIGASE_CHOLMOD(Sparse *, vertcat, (Sparse *A, Sparse *B, int Mode, void *C), (A, B, Mode, C),
               return gather(B, gather(A, make(C, Call)),
                             [=](Index I, Index J) { return Place{I - A->Rows, J}; }))

// Arithmetic.
LIGASE_CHOLMOD(Sparse *, add,
               (Sparse *A, Sparse *B, double *Alpha, double *Beta, int Mode, int Sorts, void *C),
               (A, B, Alpha, Beta, Mode, Sorts, C), return asSum(make(C, Call), Alpha, A, Beta, B))
LIGASE_CHOLMOD(Sparse *, ssmult, (Sparse *A, Sparse *B, int S, int Mode, int Sorts, void *C),
               (A, B, S, Mode, Sorts, C), return asProduct(make(C, Call), A, B))
LIGASE_CHOLMOD(Sparse *, aat, (Sparse *A, void *Used, size_t Count, int Mode, void *C),
               (A, Used, Count, Mode, C), return asSquare(make(C, Call), A, Used, Index(Count)))
LIGASE_CHOLMOD(int, sdmult,
               (Sparse *A, int Transposes, double *Alpha, double *Beta, Dense *X, Dense *Y, void *C),
               (A, Transposes, Alpha, Beta, X, Y, C),
               return multiply(A, Transposes, Alpha, Beta, X, Y, C, Call))
LIGASE_CHOLMOD(int, scale, (Dense *S, int Sides, Sparse *A, void *C), (S, Sides, A, C),
               return scale(S, Sides, A, C, Call))
LIGASE_CHOLMOD(double, norm_dense, (Dense *X, int Kind, void *C), (X, Kind, C),
               return norm(X, Kind, C, Call))
LIGASE_CHOLMOD(double, norm_sparse, (Sparse *A, int Kind, void *C), (A, Kind, C),
               return norm(A, Kind, C, Call))
// clang-format on

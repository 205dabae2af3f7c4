// Models of the functions of CHOLMOD that factor a matrix and solve by it.
//
// A program may read and write the values of a factor, so they have derivatives, and a solve
// depends on them. While they are as the factorisation left them, a solve by the whole matrix
// depends on that matrix instead. Its adjoint then costs one more solve, and that of the
// factorisation runs only if something else has read the factor.
#include "Cholmod.h"

namespace ligase::rt::sparse::cholmod {

inline Index indexCountOf(const Factor &L) {
  return L.IsSupernodal ? L.SupernodalIndexCount : L.Room;
}

inline Factors *copyFactors(const Factor &L) {
  auto *Made = create<Factors>(Handle::Kind::CholeskyFactors, L.Order);
  Triangle &Lower = Made->Lower;
  Lower.Lines = Array<Line>(L.Order);
  Lower.Indices = L.indices().narrowed(indexCountOf(L));
  Lower.Values = {L.Values, Lower.Slots = L.room()};
  Array<double> &Diagonal = (L.HasRoots ? Lower.Diagonal : Made->Middle) = Array<double>(L.Order);
  L.forEachLine(
      [&](Index J, Line Own) { Lower.Lines[J] = Own, Diagonal[J] = L.Values[Own.Slot - 1]; });
  Made->PivotRows = L.integers(L.Permutation).narrowed(L.Order);
  Made->PivotColumns = {Made->PivotRows.begin(), L.Order};
  return Made;
}

inline bool isCopyOf(const Factor &L, const Factors &Copy) {
  const Triangle &Lower = Copy.Lower;
  bool IsSame = Copy.order() == L.Order && Lower.Slots == L.room() &&
                Lower.Indices.size() == indexCountOf(L) &&
                Copy.Middle.empty() == bool(L.HasRoots) &&
                !memcmp(Lower.Values.begin(), L.Values, size_t(L.room()) * sizeof(double));
  if (IsSame)
    L.forEachLine([&](Index J, Line Own) {
      IsSame &= !memcmp(&Own, &Lower.Lines[J], sizeof Own) &&
                Copy.PivotRows[J] == L.integers(L.Permutation)[J];
    });
  for (Index At = 0; IsSame && At < Lower.Indices.size(); ++At)
    IsSame = Lower.Indices[At] == int(L.indices()[At]);
  return IsSame;
}

/// The caller becomes a user.
inline Factors *findFactors(Factor *L, bool IsTrusted) {
  auto *Found = static_cast<Factors *>(acquire(L, Handle::Kind::CholeskyFactors));
  if (Found && (IsTrusted || isCopyOf(*L, *Found)))
    return Found;
  release(Found);
  adopt(L, Found = copyFactors(*L));
  return Found;
}

/// `dbound`, which is the first member of `cholmod_common`, replaces the pivots below it.
inline void refuseBoundedPivots(const Factors &Of, const void *Common) {
  const double Bound = *static_cast<const double *>(Common);
  for (Index J = 0; Bound > 0 && J < Of.order(); ++J)
    if (const double Pivot = fabs(Of.Lower.Values[Of.Lower.diagonal(J)]);
        Pivot == Bound || (Of.Middle.empty() && Pivot == sqrt(Bound)))
      stop("CHOLMOD has replaced a pivot by `dbound`, so its factor has no derivative");
}

/// The library factors A + beta I, or without an `stype` A A' + beta I. The copy has the values of
/// A or the terms of A A', and then beta.
LIGASE_INLINE void keepMatrix(Factors *Made, const Sparse *A, const double *Beta, const void *Used,
                              Index UsedCount) {
  const Index Last = unseen([=] {
    Index Count = A->Symmetry ? A->room() : 0;
    if (A->Symmetry)
      Made->Matrix = A->entries();
    else
      forEachTermOfSquare(*A, Used, UsedCount, [&](int I, int J, Index, Index) {
        Made->Matrix.append({I, J, Count++});
      });
    for (int J = 0; Beta && J < A->Rows; ++J)
      Made->Matrix.append({J, J, Count});
    Made->Values = Array<double>(Count + 1);
    return Count;
  });
  double *Kept = valuesOf(Made);
  renew(Kept, Last);
  Kept[Last] = Beta ? *Beta : 0;
  if (A->Symmetry)
    for (Index At = 0; At < Last; ++At)
      Kept[At] = A->Values[At];
  else
    addProducts(Kept, A->Values, A->Values, [=] {
      Array<Term> All;
      forEachTermOfSquare(*A, Used, UsedCount, [&](int, int, Index Left, Index Right) {
        All.append({All.size(), Left, Right});
      });
      return All;
    });
}

/// Gives a column of L L', which `HasRoots`, or of L D L' its derivatives. The column of the unit
/// triangle is `From` over `Divisor`.
LIGASE_INLINE void setColumn(double *To, const double *From, Index Count, double Pivot,
                             double Divisor, bool HasRoots) {
  const double Root = HasRoots ? __builtin_sqrt(Pivot) : 1;
  To[0] = withValue(HasRoots ? Root : Pivot, To[0]);
  for (Index At = 1; At <= Count; ++At)
    To[At] = withValue(From[At] * Root / Divisor, To[At]);
}

template <class Caller>
LIGASE_INLINE int factorize(const Sparse *A, const double *Beta, const void *Used, Index UsedCount,
                            Factor *L, void *Common, Caller Call) {
  if (L)
    L->change();
  const int Succeeded = ask(Common, [=] { return __ligase_forget_handle(L), Call(); });
  if (!Succeeded)
    return Succeeded;
  renewValues(L);
  if (!hasDerivatives(L))
    return Succeeded;
  const Index Room = unseen([=] { return L->room(); });
  if (L->FailedColumn < L->Order) {
    loseDerivatives(A->Values, unseen([=] { return A->room(); }), L->Values, Room);
    loseDerivatives(Beta, 1, L->Values, Room);
    return Succeeded;
  }
  Factors *Made = unseen([=] { return copyFactors(*L); });
  keepMatrix(Made, A, Beta, Used, UsedCount);
  unseen([=] { refuseBoundedPivots(*Made, Common), adopt(L, Made); });
  double *Values = L->Values;
  if (__ligase_order() == 1)
    addDerivative(valuesOf(Made), Values, [=] { return create<CholeskyMap>(Made); });
  else
    eliminateWithDerivatives(Made, [=](Index, const double *S, Line Own) {
      const Index Pivot = Own.Slot - 1;
      setColumn(Values + Pivot, S + Pivot, Own.Count, S[Pivot], S[Pivot], L->HasRoots);
    });
  __ligase_guard_bytes(nullptr, Values, Room * Index(sizeof(double)));
  drop(Made);
  return Succeeded;
}

/// A solve by the matrix is five, by P', L, D, L' and P. These are the ones that each value of
/// `sys` asks for.
inline Range stepsOf(int Kind) {
  constexpr Range Steps[] = {{0, 5}, {1, 4}, {1, 3}, {2, 4}, {1, 2},
                             {3, 4}, {2, 3}, {0, 1}, {4, 5}};
  return Steps[Kind];
}

/// `Solve()` returns the library's solution, which may have overwritten `B`.
template <class Solver>
LIGASE_INLINE Dense *solve(int Kind, Factor *L, const Dense *B, Solver Solve) {
  using enum System::Piece;
  const Reals Found = packedCopy(B);
  Dense *X = Solve();
  if (!hasDerivatives(X))
    return X;
  const Index Rows = X->Rows, Columns = X->Columns, Step = X->Step;
  if (!hasDerivatives(L)) {
    // Only a permutation is asked for, or the library solves by the identity.
    const bool Permutes = Kind >= 7;
    addDerivative(Found, X->Values, [=] {
      Array<Move> Moves;
      for (Index J = 0; J < Columns; ++J)
        for (Index K = 0; K < Rows; ++K) {
          const Index Own = Permutes ? L->integers(L->Permutation)[K] : K;
          Moves.append({(Kind == 8 ? Own : K) + J * Step, (Kind == 8 ? K : Own) + J * Rows, 1});
        }
      return create<MoveMap>(std::move(Moves));
    });
    return X;
  }
  const bool IsTrusted = isTrusted(L->Values);
  Factors *Of = unseen([=] { return findFactors(L, IsTrusted); });
  bool IsIntact = __ligase_are_intact(nullptr, L->Values);
  // A constant factor has no derivatives to take from either.
  if (const Index Bytes = unseen([=] { return L->room(); }) * Index(sizeof(double));
      !IsIntact && !__ligase_is_shadow_used(nullptr, L->Values, Bytes))
    __ligase_guard_bytes(nullptr, L->Values, Bytes), IsIntact = true;
  const bool IsWhole = Kind == 0 && IsIntact;
  const double *Values = IsWhole ? valuesOf(Of) : L->Values;
  const Index First = unseen([=] { return stepsOf(Kind).Begin; }),
              End = IsWhole ? 1 : unseen([=] { return stepsOf(Kind).End; });
  for (Index At = First; At < End; ++At) {
    if (At == 2 && L->HasRoots)
      continue;
    System *By = unseen([=] {
      return create<System>(Of,
                            IsWhole   ? Whole
                            : At == 2 ? Middle
                            : At % 2  ? Lower
                                      : Permutation,
                            At > 2, Columns);
    });
    solveWithDerivatives(By, Values, Found, Rows, Columns, At + 1 == End ? X->Values : nullptr,
                         Step);
  }
  passDerivatives(Found, X->Values, Rows, Columns, Step);
  drop(Of);
  return X;
}

/// The library keeps the matrix at `Handle` if it has the right size, and otherwise makes another.
LIGASE_INLINE void retake(Dense **Handle, const Dense *Before) {
  if (Dense *Now = unseen([=] { return Handle ? *Handle : nullptr; }); Now != Before)
    renew(Now), *Handle = Now;
  if (Handle)
    renewValues(*Handle);
}

template <class Caller>
LIGASE_INLINE int solveInto(int Kind, Factor *L, const Dense *B, const Sparse *Subset, Dense **X,
                            Dense **Y, Dense **E, void *Common, Caller Call) {
  const auto Lend = [](Dense **Handle) LIGASE_INLINE_LAMBDA {
    Dense *Before = Handle ? *Handle : nullptr;
    changes(Handle);
    if (Before)
      Before->change();
    return Before;
  };
  if (Subset && isDerived())
    unseen([] { stop("cholmod_solve2 has no derivative with a `Bset`; solve for all unknowns"); });
  return nullptr != solve(Kind, L, B, [&]() LIGASE_INLINE_LAMBDA {
           const Dense *OldX = Lend(X), *OldY = Lend(Y), *OldE = Lend(E);
           const int Succeeded = ask(Common, Call);
           retake(X, OldX), retake(Y, OldY), retake(E, OldE);
           return Succeeded ? *X : nullptr;
         });
}

/// The library has moved the entries of a factor, and may have changed between L L' and L D L'.
LIGASE_INLINE void convert(const double *Old, const EntryIndex *Before, bool HadRoots, Factor *L) {
  if (bool(L->HasRoots) == HadRoots)
    return regather(Old, Before, L);
  if (!Before || !hasDerivatives(L))
    return;
  const Reals Moved(unseen([=] { return L->room(); }));
  forEachOf([=] { return gatherMoves(L->entries(), *Before, SamePlace()); },
            [&](const Move &Each) { Moved[Each.To] = Old[Each.From]; });
  const auto ListLines = [=] {
    Array<Line> All;
    L->forEachLine([&](Index, Line Own) { All.append(Own); });
    return All;
  };
  forEachOf(ListLines, [&](const Line &Own) {
    const double *From = Moved + Own.Slot - 1;
    setColumn(L->Values + Own.Slot - 1, From, Own.Count, HadRoots ? *From * *From : *From,
              HadRoots ? *From : 1, !HadRoots);
  });
}

template <class Caller> LIGASE_INLINE int changeForm(Factor *L, void *Common, Caller Call) {
  const bool HadRoots = L && L->HasRoots;
  return rearrange(L, Common, Call, [=](int, const double *Old, const EntryIndex *Before) {
    if (L)
      convert(Old, Before, HadRoots, L);
  });
}

template <class Caller> LIGASE_INLINE Sparse *takeMatrix(Factor *L, void *Common, Caller Call) {
  return rearrange(L, Common, Call, [](Sparse *Made, const double *Old, const EntryIndex *Before) {
    renew(Made), renewValues(Made);
    regather(Old, Before, Made);
  });
}

/// An estimate, which a program may test but which has no derivative.
template <class Caller> LIGASE_INLINE double estimate(const Factor *L, void *Common, Caller Call) {
  double Result = askReal(Common, Call);
  if (hasDerivatives(L))
    loseDerivatives(L->Values, unseen([=] { return L->room(); }), &Result, 1);
  return Result;
}

} // namespace ligase::rt::sparse::cholmod

using namespace ligase::rt;
using namespace ligase::rt::sparse;
using namespace ligase::rt::sparse::cholmod;

// clang-format off
LIGASE_CHOLMOD(Factor *, analyze, (Sparse *A, void *C), (A, C), return make(C, Call))
LIGASE_CHOLMOD(Factor *, analyze_p, (Sparse *A, void *P, void *Used, size_t Count, void *C),
               (A, P, Used, Count, C), return make(C, Call))
LIGASE_CHOLMOD(int, factorize, (Sparse *A, Factor *L, void *C), (A, L, C),
               return factorize(A, nullptr, nullptr, 0, L, C, Call))
LIGASE_CHOLMOD(int, factorize_p, (Sparse *A, double *Beta, void *Used, size_t Count, Factor *L, void *C),
               (A, Beta, Used, Count, L, C), return factorize(A, Beta, Used, Index(Count), L, C, Call))
LIGASE_CHOLMOD(Dense *, solve, (int Kind, Factor *L, Dense *B, void *C), (Kind, L, B, C),
               return solve(Kind, L, B, [=]() LIGASE_INLINE_LAMBDA { return make(C, Call); }))
LIGASE_CHOLMOD(int, solve2,
               (int Kind, Factor *L, Dense *B, Sparse *Subset, Dense **X, Sparse **Reached, Dense **Y,
                Dense **E, void *C),
               (Kind, L, B, Subset, X, Reached, Y, E, C),
               changes(Reached); return solveInto(Kind, L, B, Subset, X, Y, E, C, Call))
LIGASE_CHOLMOD(Factor *, copy_factor, (Factor *L, void *C), (L, C), return copy(L, C, Call))
LIGASE_CHOLMOD(int, change_factor,
               (int X, int HasRoots, int IsSupernodal, int Packs, int Orders, Factor *L, void *C),
               (X, HasRoots, IsSupernodal, Packs, Orders, L, C), return changeForm(L, C, Call))
LIGASE_CHOLMOD(int, pack_factor, (Factor *L, void *C), (L, C), return changeForm(L, C, Call))
LIGASE_CHOLMOD(Sparse *, factor_to_sparse, (Factor *L, void *C), (L, C), return takeMatrix(L, C, Call))
LIGASE_CHOLMOD(double, rcond, (Factor *L, void *C), (L, C), return estimate(L, C, Call))
LIGASE_CHOLMOD(int, check_factor, (Factor *L, void *C), (L, C), return ask(C, Call))
LIGASE_CHOLMOD(int, print_factor, (Factor *L, const char *Title, void *C), (L, Title, C),
               return ask(C, Call))
LIGASE_CHOLMOD(int, free_factor, (Factor **L, void *C), (L, C),
               return destroy(L, C, [=] { return forget(L), Call(); }))
// clang-format on

LIGASE_OUTSIDE(int, cholmod_free_factor)(Factor **L, void *C) {
  return forget(L), cholmod_free_factor(L, C);
}
LIGASE_OUTSIDE(int, cholmod_l_free_factor)(Factor **L, void *C) {
  return forget(L), cholmod_l_free_factor(L, C);
}

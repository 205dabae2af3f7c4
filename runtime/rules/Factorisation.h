// Fuses a factorisation with the solves that use it, in reverse mode.
//
// A solve's adjoint with respect to the original matrix has low rank. So where the factors are
// still as the factorisation left them, the solve leaves their shadow alone and hands that term
// to the factorisation. If nothing else used the factors, their O(n^3) adjoint is then skipped.
//
// The pass finds all that may write the factors before the solve: factorisations of the same
// group, and writes whose range the program tests. The program also checks that the group's
// latest factorisation made these very factors.
#ifndef LIGASE_RUNTIME_RULES_FACTORISATION_H
#define LIGASE_RUNTIME_RULES_FACTORISATION_H

#include "linalg/Steps.h"

namespace ligase::rt {

/// The adjoint of the matrix gains `Left` times the transpose of `Right`.
template <class T> struct LowRankTerm {
  LowRankTerm *Next;
  View<T> Left, Right;
};

/// The latest factorisation of each group.
struct FactorGroup {
  FactorGroup *Next;
  Index Group, Type;
  void *Latest;
  /// Of its shadow.
  Range Span;
};

template <class T> struct Factorisation {
  /// The factors are known by their shadow.
  View<T> Shadow;
  Pivots Exchanges;
  LowRankTerm<T> *Terms;
};

namespace detail {

inline FactorGroup &factorGroup(Context &Ctx, Index Group) {
  for (FactorGroup *Each = Ctx.Factors; Each; Each = Each->Next)
    if (Each->Group == Group)
      return *Each;
  FactorGroup *Others = Ctx.Factors;
  return *(Ctx.Factors = Ctx.allocateArray<FactorGroup>(1)) = {Others, Group, 0, nullptr, {}};
}

/// Tells the four precisions apart.
template <class T> constexpr Index TypeCode = sizeof(T) + IsComplex<T>;

} // namespace detail

/// Notes a factorisation, or with `Shadow` null that the group has none. Returns its handle.
template <class T>
LIGASE_OUTLINE Index announceFactors(Context &Ctx, Index Group, const View<T> &Shadow,
                                     const Pivots &Exchanges) {
  FactorGroup &Own = detail::factorGroup(Ctx, Group);
  auto *Made = Shadow.Data ? Ctx.allocateArray<Factorisation<T>>(1) : nullptr;
  if (Made)
    *Made = {Shadow, Exchanges, nullptr};
  Own.Type = detail::TypeCode<T>, Own.Latest = Made, Own.Span = spanOf(Shadow);
  return reinterpret_cast<Index>(Made);
}

/// Forgets the group's factors if they lie in the memory whose shadow is `Written`.
LIGASE_OUTLINE inline void disturbFactors(Context &Ctx, Index Group, Range Written) {
  if (FactorGroup &Own = detail::factorGroup(Ctx, Group); Own.Span.meets(Written))
    Own.Latest = nullptr;
}

/// Sets room aside for the term of a solve, if its factors are the group's latest. Returns the
/// term's handle, or 0.
template <class T>
LIGASE_OUTLINE Index joinFactors(Context &Ctx, Index Group, const View<T> &Shadow,
                                 const Pivots &Exchanges, Index Rank) {
  const FactorGroup &Own = detail::factorGroup(Ctx, Group);
  if (!Own.Latest || Own.Type != detail::TypeCode<T>)
    return 0;
  auto &Known = *static_cast<Factorisation<T> *>(Own.Latest);
  const View<T> &A = Known.Shadow;
  if (A.Data != Shadow.Data || A.Rows != Shadow.Rows || A.Cols != Shadow.Cols ||
      A.RowStep != Shadow.RowStep || A.ColStep != Shadow.ColStep ||
      A.Form.Stored != Shadow.Form.Stored)
    return 0;
  for (Index I = 0; I < Exchanges.Rows.End; ++I)
    if (Exchanges[I] != Known.Exchanges[I])
      return 0;
  const auto Factor = [&]() -> View<T> {
    return {Ctx.allocateArray<T>(A.Rows * Rank), A.Rows, 0, 1, A.Rows, {}, false};
  };
  auto *Term = Ctx.allocateArray<LowRankTerm<T>>(1);
  *Term = {Known.Terms, Factor(), Factor()};
  return reinterpret_cast<Index>(Known.Terms = Term);
}

/// Adds the solves' terms to the adjoint of the matrix. Thin ones are gathered, so that many
/// solves with one right-hand side cost one matrix product.
template <class T> LIGASE_OUTLINE void addTerms(Context &Ctx, Index Handle, const View<T> &Shadow) {
  constexpr Index Gathered = 64;
  const auto *Known = reinterpret_cast<const Factorisation<T> *>(Handle);
  for (const LowRankTerm<T> *Term = Known ? Known->Terms : nullptr; Term;) {
    const LowRankTerm<T> *End = Term->Next;
    Index Rank = Term->Left.Cols;
    for (; End && Rank + End->Left.Cols <= Gathered; End = End->Next)
      Rank += End->Left.Cols;
    Scratch Room(Ctx);
    const bool IsAlone = End == Term->Next;
    const View<T> Left = IsAlone ? Term->Left : Room.zeros<T>(Shadow.Rows, Rank);
    const View<T> Right = IsAlone ? Term->Right : Room.zeros<T>(Shadow.Rows, Rank);
    for (Range Own = {0, 0}; !IsAlone && Term != End; Term = Term->Next) {
      Own = {Own.End, Own.End + Term->Left.Cols};
      add(Left.columns(Own), T(1), Term->Left), add(Right.columns(Own), T(1), Term->Right);
    }
    addProduct(Ctx, Shadow, T(1), Left, Right.transposed());
    Term = End;
  }
}

/// Stands for the shadow of the original matrix in a fused solve. It takes one product.
template <class T> struct DeferredShadow {
  LowRankTerm<T> *Term;
  bool IsTransposed = false, IsConjugated = false;

  DeferredShadow turned(bool Transpose, bool Conjugate) const {
    return {Term, IsTransposed != Transpose, IsConjugated != Conjugate};
  }
};

template <class T>
LIGASE_OUTLINE void addProduct(Context &, DeferredShadow<T> C, T Alpha, View<T> A, View<T> B) {
  const auto Fill = [&](View<T> &Factor, T Scale, const View<T> &From) {
    Factor.Cols = From.Cols;
    clear(Factor);
    add(Factor.turned(false, C.IsConjugated), Scale, From);
  };
  Fill(C.IsTransposed ? C.Term->Right : C.Term->Left, Alpha, A);
  Fill(C.IsTransposed ? C.Term->Left : C.Term->Right, T(1), B.transposed());
}

/// The factors' operand, as a fused solve sees it.
template <class T> struct FusedOperand {
  const ArrayOperand<T> &Factors;
  Index Handle;

  bool isActive() const { return true; }
  View<T> before() const { return Factors.before(); }
  DeferredShadow<T> shadow() const { return {reinterpret_cast<LowRankTerm<T> *>(Handle)}; }
};

} // namespace ligase::rt

#endif

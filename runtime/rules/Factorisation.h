// Fuses a factorisation with the solves that use it.
//
// A solve's adjoint with respect to the original matrix has low rank. So where the factors are
// still as the factorisation left them, the solve leaves their shadow alone and hands that term
// to the factorisation. If nothing else used the factors, their O(n^3) adjoint is then skipped.
// A product with the Q of a QR factorisation counts as a solve: see FusedQr.h.
//
// The pass finds all that may write the factors before the solve: factorisations of the same
// group, and writes whose range the program tests. The program also checks that the group's
// latest factorisation made these very factors.
//
// Forward mode puts off the tangent of factors that only solves read. Those go by the tangent of
// the matrix, once they have checked that they have these very factors.
#ifndef LIGASE_RUNTIME_RULES_FACTORISATION_H
#define LIGASE_RUNTIME_RULES_FACTORISATION_H

#include "linalg/Steps.h"

namespace ligase::rt {

/// An adjoint gains `Left` times the transpose of `Right`.
template <class T> struct LowRankTerm {
  LowRankTerm *Next;
  View<T> Left, Right;
};

/// The latest factorisation of each group.
struct FactorGroup {
  FactorGroup *Next;
  Index Group, Type;
  void *Latest;
  /// Of its shadows.
  Range MatrixSpan, TauSpan;
};

/// Factors are known by their shadows. `Tau` has data only if they are reflectors.
template <class T> struct FactorShadows {
  View<T> Matrix, Tau;
  Pivots Exchanges;
};

template <class T> struct Factorisation {
  FactorShadows<T> Shadows;
  LowRankTerm<T> *Terms;
};

namespace detail {

inline FactorGroup &factorGroup(Context &Ctx, Index Group) {
  for (FactorGroup *Each = Ctx.Factors; Each; Each = Each->Next)
    if (Each->Group == Group)
      return *Each;
  FactorGroup *Others = Ctx.Factors;
  return *(Ctx.Factors = Ctx.allocateArray<FactorGroup>(1)) = {Others, Group, 0, nullptr, {}, {}};
}

/// Tells the four precisions apart.
template <class T> constexpr Index TypeCode = sizeof(T) + IsComplex<T>;

template <class T> bool isSameView(const View<T> &A, const View<T> &B) {
  return A.Data == B.Data && A.Rows == B.Rows && A.Cols == B.Cols && A.RowStep == B.RowStep &&
         A.ColStep == B.ColStep && A.Form.Stored == B.Form.Stored &&
         A.isConjugated() == B.isConjugated();
}

template <class T> bool areSameFactors(const FactorShadows<T> &A, const FactorShadows<T> &B) {
  if (!isSameView(A.Matrix, B.Matrix) || !isSameView(A.Tau, B.Tau))
    return false;
  for (Index I = 0; I < B.Exchanges.Rows.End; ++I)
    if (A.Exchanges[I] != B.Exchanges[I])
      return false;
  return true;
}

/// The terms from `First` up to `End` as one.
template <class T>
LowRankTerm<T> sumOfTerms(Scratch &Room, const LowRankTerm<T> *First, const LowRankTerm<T> *End) {
  if (First->Next == End)
    return *First;
  Index Rank = 0;
  for (const LowRankTerm<T> *Term = First; Term != End; Term = Term->Next)
    Rank += Term->Left.Cols;
  const Index Rows = First->Left.Rows;
  const LowRankTerm<T> Sum = {nullptr, Room.zeros<T>(Rows, Rank), Room.zeros<T>(Rows, Rank)};
  for (Range Own = {0, 0}; First != End; First = First->Next) {
    Own = {Own.End, Own.End + First->Left.Cols};
    add(Sum.Left.columns(Own), T(1), First->Left), add(Sum.Right.columns(Own), T(1), First->Right);
  }
  return Sum;
}

} // namespace detail

/// Notes a factorisation, or with a null matrix that the group has none. Returns its handle.
template <class T>
LIGASE_OUTLINE Index announceFactors(Context &Ctx, Index Group, const FactorShadows<T> &Shadows) {
  FactorGroup &Own = detail::factorGroup(Ctx, Group);
  auto *Made = Shadows.Matrix.Data ? Ctx.allocateArray<Factorisation<T>>(1) : nullptr;
  if (Made)
    *Made = {Shadows, nullptr};
  Own.Type = detail::TypeCode<T>, Own.Latest = Made;
  Own.MatrixSpan = spanOf(Shadows.Matrix), Own.TauSpan = spanOf(Shadows.Tau);
  return reinterpret_cast<Index>(Made);
}

/// Forgets the group's factors if they lie in the memory whose shadow is `Written`.
LIGASE_OUTLINE inline void disturbFactors(Context &Ctx, Index Group, Range Written) {
  FactorGroup &Own = detail::factorGroup(Ctx, Group);
  if (Own.MatrixSpan.meets(Written) || Own.TauSpan.meets(Written))
    Own.Latest = nullptr;
}

/// Sets room aside for the term of a solve, if its factors are the group's latest. Returns the
/// term's handle, or 0.
template <class T>
LIGASE_OUTLINE Index joinFactors(Context &Ctx, Index Group, const FactorShadows<T> &Shadows,
                                 Index Rank) {
  const FactorGroup &Own = detail::factorGroup(Ctx, Group);
  if (!Own.Latest || Own.Type != detail::TypeCode<T>)
    return 0;
  auto &Known = *static_cast<Factorisation<T> *>(Own.Latest);
  const View<T> &A = Known.Shadows.Matrix;
  if (!detail::areSameFactors(Known.Shadows, Shadows))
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
    const LowRankTerm<T> Sum = detail::sumOfTerms(Room, Term, End);
    addProduct(Ctx, Shadow, T(1), Sum.Left, Sum.Right.transposed());
    Term = End;
  }
}

struct KnownFactors;

template <class T> struct TypedFactors {
  Index Type;
  FactorShadows<T> Shadows;
};

/// Returns whether there are any.
template <class T> Index keepFactors(KnownFactors *Room, const FactorShadows<T> &Shadows) {
  static_assert(sizeof(TypedFactors<T>) <= KnownFactorsWords * sizeof(void *));
  *reinterpret_cast<TypedFactors<T> *>(Room) = {detail::TypeCode<T>, Shadows};
  return Shadows.Matrix.Data != nullptr;
}

/// Returns the handle of the matrix's tangent, or 0 if these are other factors than were kept. The
/// pass has seen to it that no pivot changes.
template <class T> Index findFactors(const KnownFactors *Room, const FactorShadows<T> &Shadows) {
  const auto &[Type, Known] = *reinterpret_cast<const TypedFactors<T> *>(Room);
  const bool AreSame = Type == detail::TypeCode<T> && detail::areSameFactors(Known, Shadows);
  return AreSame ? reinterpret_cast<Index>(&Known.Matrix) : 0;
}

/// Stands for the shadow that a fused solve would add to. It takes one product.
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

/// The factors' operand, as a fused solve sees it. Its shadow is that of the original matrix, which
/// may be Hermitian where the factors are a triangle.
template <class T, bool IsReverse> struct FusedOperand {
  const ArrayOperand<T> &Factors;
  Index Handle;

  bool isActive() const { return true; }
  View<T> before() const { return Factors.before(); }
  auto shadow() const {
    if constexpr (IsReverse)
      return DeferredShadow<T>{reinterpret_cast<LowRankTerm<T> *>(Handle)};
    else
      return *reinterpret_cast<const View<T> *>(Handle);
  }
};

} // namespace ligase::rt

#endif

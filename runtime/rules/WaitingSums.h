// Makes one product of the thin updates that a loop's adjoints add to one matrix.
//
//   for t:  dA += dy[t] x[t]'        dA += dY X'
//
// The pass names the operands whose adjoints may wait, and has them added before anything reads
// those shadows. Until then the factors are gathered in an arena of their own, since the tape may
// shrink meanwhile.
#ifndef LIGASE_RUNTIME_RULES_WAITINGSUMS_H
#define LIGASE_RUNTIME_RULES_WAITINGSUMS_H

#include "linalg/Steps.h"

namespace ligase::rt {

/// `Target` is still to gain the product of two factors of `Rank` columns, the second transposed.
struct WaitingSum {
  Index Site;
  /// Adds that product. It also tells the type of the entries.
  void (*Add)(Context &, WaitingSum &);
  View<char> Target;
  Index Rank;
  /// Null until the target comes a second time.
  char *Factors;

  Index capacity() const { return least<Index>(64, least(Target.Rows, Target.Cols)); }

  template <class T> View<T> left(Range Columns) const {
    return factor<T>(0, Target.Rows, Columns);
  }
  template <class T> View<T> right(Range Columns) const {
    return factor<T>(Target.Rows * capacity(), Target.Cols, Columns);
  }

private:
  template <class T> View<T> factor(Index Offset, Index Rows, Range Columns) const {
    T *First = reinterpret_cast<T *>(Factors) + Offset + Columns.Begin * Rows;
    return {First, Rows, Columns.size(), 1, Rows, {}, false};
  }
};

/// The request's sum with the site, type and target of `Wanted`. Null if it is not worth waiting.
WaitingSum *findWaitingSum(Context &Ctx, const WaitingSum &Wanted, Index EntryBytes);

template <class T> void addWaitingSum(Context &Ctx, WaitingSum &Sum) {
  addProduct(Ctx, __builtin_bit_cast(View<T>, Sum.Target), T(1), Sum.left<T>({0, Sum.Rank}),
             Sum.right<T>({0, Sum.Rank}).transposed());
  Sum.Rank = 0;
}

template <class T>
LIGASE_OUTLINE void addProductLater(Context &Ctx, Index Site, View<T> C, T Alpha, View<T> A,
                                    View<T> B) {
  WaitingSum *Sum = findWaitingSum(
      Ctx, {Site, addWaitingSum<T>, __builtin_bit_cast(View<char>, C), 0, nullptr}, sizeof(T));
  if (!Sum)
    return addProduct(Ctx, C, Alpha, A, B);
  if (Sum->Rank + A.Cols > Sum->capacity())
    addWaitingSum<T>(Ctx, *Sum);
  const Range Own = {Sum->Rank, Sum->Rank + A.Cols};
  Sum->Rank = Own.End;
  fill(Sum->left<T>(Own), [&](Index I, Index K) { return Alpha * A.get(I, K); });
  fill(Sum->right<T>(Own), [&](Index J, Index K) { return B.get(K, J); });
}

/// What the pass allows one call.
struct Patience {
  Index Call = 0;
  /// The operands whose adjoints may wait, as bits.
  Index Operands = 0;

  /// C += alpha A B, where C is a view of the shadow of `Operand`.
  template <class T>
  LIGASE_INLINE void addProduct(Index Operand, Context &Ctx, const View<T> &C, T Alpha,
                                const View<T> &A, const View<T> &B) const {
    constexpr Index LeastOrder = 24, HighestRank = 4;
    if (Operands >> Operand & 1 && least(C.Rows, C.Cols) >= LeastOrder && !C.isNarrow() &&
        A.Cols > 0 && A.Cols <= HighestRank && A.isGeneral() && B.isGeneral() && !(Alpha == T(0)))
      addProductLater(Ctx, siteOfSum(Call, Operand), C, Alpha, A, B);
    else
      rt::addProduct(Ctx, C, Alpha, A, B);
  }
};

} // namespace ligase::rt

#endif

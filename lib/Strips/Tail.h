// The *tail* of a loop is all that the root computes from its results.
//
// A loop can be postponed until the reverse sweep only if no adjoint and no branch depends on the
// values of its tail, which is so if the tail is linear:
//
//   *out = prior - 0.5 * sum / n;
//
// The forward sweep then computes the tail from values that mean nothing. If the caller will see
// one of them, a copy of the tail runs after the reverse sweep, and computes it again.
#ifndef LIGASE_STRIPS_TAIL_H
#define LIGASE_STRIPS_TAIL_H

#include "Strips/LoopMemory.h"

namespace ligase {

/// A call of this stands before the root's return. It takes a condition, a function for
/// `__ligase_leave_tail`, and the members of the structure that is that function's first operand.
constexpr StringLiteral TailMarker = "ligase.tail";

struct Tail {
  /// Nothing unless it is linear.
  static std::optional<Tail> of(const RequestInfo &Info, const Loop &L, const LoopInfo &Loops);

  /// Whether the caller sees any of it.
  bool isSeen() const { return IsReturned || !Stores.empty(); }

  bool IsReturned = false;
  /// Its stores, and those that follow and may be to the same place.
  SmallSetVector<StoreInst *, 4> Stores;
};

/// A loop that is outlined, and whose tail is seen.
struct LateResults {
  const Tail *Rest;
  Value *IsPostponed;
  /// The root loads them from slots, which have the right values after the reverse sweep.
  SmallVector<LoadInst *, 2> Results;
};

/// Makes one copy of all the tails, and places the marker.
void copyTails(Function &Root, ArrayRef<LateResults> Loops);

} // namespace ligase

#endif

// How the code of a wide request stays small. Its lanes are divided into gangs of equal size, and
// the sweeps are built for one gang, as a program for a GPU is written for one thread.
//
// A value is *varying* if it may differ between gangs, and *uniform* otherwise. The primal is
// uniform, and runs once. A varying instruction runs once for each gang, and all gangs have run it
// before a later uniform one can tell. Emit/GangLoops.h makes that so.
//
// Where one gang has all the lanes, these functions emit nothing of their own.
#ifndef LIGASE_SUPPORT_GANGS_H
#define LIGASE_SUPPORT_GANGS_H

#include "Support/LLVM.h"

#include "llvm/IR/ValueMap.h"

namespace ligase {

class LaneGangs {
public:
  LaneGangs(unsigned Lanes, bool MayDivide);

  bool areSeveral() const { return Count > 1; }
  unsigned lanes() const { return Size * Count; }

  // These are varying. A *member* is a lane by its position in its gang.

  Value *number(IRBuilderBase &B) const;
  Value *lane(IRBuilderBase &B, unsigned Member) const;
  /// The address of the gang's entry in an array that has one `Ty` for each.
  Value *ownEntry(IRBuilderBase &B, Type *Ty, Value *Array) const;
  /// The members' values, given those of all lanes.
  SmallVector<Value *> distribute(IRBuilderBase &B, ArrayRef<Value *> ByLane) const;
  /// Has each gang run `I`, or have its own such stack slot, even if its operands are uniform.
  template <class T> T *vary(T *I) const {
    if (areSeveral())
      I->setMetadata(VaryingMetadata, MDNode::get(I->getContext(), {}));
    return I;
  }

  // These are uniform.

  /// What some gang has for `V`. An integer or a pointer is zero only if it is zero in all.
  Value *any(IRBuilderBase &B, Value *V) const;
  /// An array on the stack with the values of all lanes, given those of the members.
  AllocaInst *tabulate(IRBuilderBase &B, ArrayRef<Value *> ByMember) const;
  /// The opposite of `distribute`.
  SmallVector<Value *> collect(IRBuilderBase &B, ArrayRef<Value *> ByMember) const;
  /// No gang goes on before all have come here.
  void meet(IRBuilderBase &B) const;

  /// Which parts of a function's type vary. A call of it is uniform, and serves all gangs. Where it
  /// has a varying value for a uniform part, any gang's is taken.
  struct Signature {
    unsigned FirstVaryingParameter;
    bool HasVaryingResult;
  };
  ValueMap<const Function *, Signature> Signatures;

  const unsigned Size, Count;

  static constexpr StringLiteral VaryingMetadata = "ligase.varying";
  /// The functions whose calls stand for `number`, `any` and `meet`.
  static constexpr StringLiteral NumberMarker = "ligase.gang", AnyMarker = "ligase.any_gang",
                                 MeetMarker = "ligase.meet_gangs";
};

inline bool callsMarker(const Value &V, StringRef Marker) {
  return isa<CallInst>(V) && calleeName(cast<CallInst>(V)) == Marker;
}

} // namespace ligase

#endif

// Turns the copies of two sides that are proved equal into a detour: a function that has the values
// of the special side, to the last bit, and the derivatives of the general one.
//
// The proof holds for finite numbers and valid addresses. If the general side makes a NaN, finds a
// null pointer or would stop the program, the special side keeps its derivative, and a note says
// so.
#ifndef LIGASE_SHORTCUTS_DETOUR_H
#define LIGASE_SHORTCUTS_DETOUR_H

#include "Shortcuts/Proofs.h"

namespace ligase {

struct Detour {
  /// `SettleInner` is given the general side before it is changed, and `Note` emits the note. The
  /// copy is left without a body.
  static Detour create(const SideCopies &Sides, const SideProof &Proof,
                       function_ref<void(Function &)> SettleInner,
                       function_ref<void(IRBuilderBase &)> Note);

  /// Emits a call, and returns a value for each phi of the join.
  SmallVector<Value *> call(IRBuilderBase &B, ArrayRef<Value *> Inputs) const;

  /// It returns a structure.
  Function *Body;
  /// For each phi, a constant or a parameter that gives its value, or null for the next member of
  /// that structure. An address is best known to the analyses if it need not pass through there.
  SmallVector<Value *> Results;
};

/// Emits whether `General` is a NaN only if `Special` is, for each lane.
Value *createAgreement(IRBuilderBase &B, Value *Special, Value *General);

} // namespace ligase

#endif

// Finds the values of a function that are also in memory at one of its branches.
//
// The optimiser keeps the `b[j]` of `if (b[j] != 0) b[j] /= d` in a register, often through a phi.
// The store can be seen to change nothing only if that register is known to be what it overwrites.
#ifndef LIGASE_SHORTCUTS_HELDVALUES_H
#define LIGASE_SHORTCUTS_HELDVALUES_H

#include "Shortcuts/Sides.h"

namespace ligase {

struct HeldValue {
  /// A value of the copy of the sides, which depends on its parameters alone.
  Value *Address;
  /// A value of the branch's function.
  Value *Held;
};

SmallVector<HeldValue> findHeldValues(Instruction &Branch, const SideCopies &Sides,
                                      FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

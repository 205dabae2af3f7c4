// Which values of a sweep may differ between the gangs of a wide request? See Support/Gangs.h.
//
// Those vary that are computed from a gang's number, a varying parameter or result, or a marked
// instruction. So does a stack slot in which a varying value is stored. The answer is exact, since
// the primal must not be taken to vary. It knows nothing of later instructions.
#ifndef LIGASE_EMIT_VARYING_H
#define LIGASE_EMIT_VARYING_H

#include "Support/Gangs.h"

namespace ligase {

using VaryingValues = DenseSet<const Value *>;

VaryingValues findVaryingValues(Function &F, const LaneGangs &Gangs);

/// Only `ForwardSweep::onlyIf` makes branches that vary. This is where the paths of one join.
inline BasicBlock *joinOf(const BranchInst &Guard) { return Guard.getSuccessor(1); }

} // namespace ligase

#endif

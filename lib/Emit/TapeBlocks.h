// Allocates the room that each run of a loop needs on the tape.
//
// If all the runs in an outer loop need the same, they get one block before that. Each then finds
// its part by the outer counter, so a short inner loop neither allocates nor has an address taped.
#ifndef LIGASE_EMIT_TAPEBLOCKS_H
#define LIGASE_EMIT_TAPEBLOCKS_H

#include "Emit/ForwardSweep.h"
#include "Support/RunConditions.h"
#include "Tape/Scopes.h"

#include "llvm/Analysis/ScalarEvolution.h"

namespace ligase {

/// Room for `BytesEach` in each iteration of a counted loop, as a value of its preheader. There is
/// none unless `IsNeeded` holds.
Value *allocateForRun(ForwardSweep &S, const TapeScope &Of, const SCEV *BytesEach,
                      const RunConditions &IsNeeded = {});
Value *allocateForRun(ForwardSweep &S, const TapeScope &Of, uint64_t BytesEach,
                      const RunConditions &IsNeeded = {});

} // namespace ligase

#endif

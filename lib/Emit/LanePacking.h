// Turns the arithmetic of a sweep's lanes into vector instructions.
//
// The builders emit each lane's code in turn, and say which values are the lanes of one derivative.
// From those this follows the operands for as long as all lanes do the same, as the SLP vectoriser
// does from neighbouring stores. That one finds no such stores, since each lane has its own
// shadows.
//
// Loads and stores stay scalar, so what is packed must pay for moving its lanes in and out. A loop
// that LLVM may vectorise along its arrays is left alone.
#ifndef LIGASE_EMIT_LANEPACKING_H
#define LIGASE_EMIT_LANEPACKING_H

#include "Support/LLVM.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ValueHandle.h"

namespace ligase {

/// One value for each lane. It is only a hint, so it may be incomplete or out of date.
using LaneValues = SmallVector<WeakTrackingVH, 0>;

/// Whether nothing obvious keeps LLVM from vectorising an innermost loop.
bool mayVectorizeAlongArrays(const Loop &L);

void packLanes(Function &Sweep, ArrayRef<LaneValues> Seeds, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

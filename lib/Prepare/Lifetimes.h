// Keeps what the lifetimes of stack slots tell of loops, since their markers are erased.
#ifndef LIGASE_PREPARE_LIFETIMES_H
#define LIGASE_PREPARE_LIFETIMES_H

#include "Support/LLVM.h"

#include "llvm/Analysis/LoopInfo.h"

namespace ligase {

/// Ties each slot that lives within one iteration of an outermost loop to that loop. Inlining and
/// simplifying may change which loops are outermost, so the mark names its own.
void markScopedSlots(Function &F, FunctionAnalysisManager &Analyses);

/// Whether those marks show that `Slot` is dead at the header of `L`.
bool isScopedIn(const AllocaInst &Slot, const Loop &L);

} // namespace ligase

#endif

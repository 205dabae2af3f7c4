// Keeps what the lifetimes of stack slots tell of loops, since their markers are erased.
#ifndef LIGASE_PREPARE_LIFETIMES_H
#define LIGASE_PREPARE_LIFETIMES_H

#include "Support/LLVM.h"

namespace ligase {

/// Gives the `ScopedMetadata` to the slots that deserve it. It still holds once `F` is inlined.
void markScopedSlots(Function &F, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

// Repairs the alignment of stack slots, where faults of LLVM's would have a derivative crash.
#ifndef LIGASE_PLUGIN_ALIGNMENT_H
#define LIGASE_PLUGIN_ALIGNMENT_H

#include "Support/LLVM.h"

namespace ligase {

/// It follows Ligase's own simplifying, and ends the linker's pipeline, which simplifies again.
struct AlignSlotsPass : PassInfoMixin<AlignSlotsPass> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &);
};

} // namespace ligase

#endif

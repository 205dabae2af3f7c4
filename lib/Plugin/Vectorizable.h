// Removes from simplified derivatives what would keep their inner loops scalar.
#ifndef LIGASE_PLUGIN_VECTORIZABLE_H
#define LIGASE_PLUGIN_VECTORIZABLE_H

#include "Support/LLVM.h"

namespace ligase {

void makeVectorizable(Function &F, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

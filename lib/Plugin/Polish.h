// Optimises the code that the pass has made. No inliner runs after the pass, and
// the simplifier has had its turn, so both are done here, for the new code alone.
#ifndef LIGASE_PLUGIN_POLISH_H
#define LIGASE_PLUGIN_POLISH_H

#include "Support/LLVM.h"

namespace ligase {

/// `Derived` are the functions that the engine built, and `Linked` those of the
/// runtime. Without `Simplify`, as at -O0, they are not optimised.
void polish(ArrayRef<Function *> Derived, ArrayRef<Function *> Linked,
            FunctionPassManager *Simplify, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

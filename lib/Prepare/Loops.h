// Rewrites of innermost loops that keep their values and make their derivatives cheaper.
// Each takes loops in simple form, and returns whether it changed the function.
#ifndef LIGASE_PREPARE_LOOPS_H
#define LIGASE_PREPARE_LOOPS_H

#include "Support/LLVM.h"

namespace ligase {

/// Keeps in registers the floats that one iteration and the next both access.
bool keepInRegisters(Function &F, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

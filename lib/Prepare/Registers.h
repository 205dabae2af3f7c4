// Keeps in registers the floats that one iteration of a loop and the next both access.
#ifndef LIGASE_PREPARE_REGISTERS_H
#define LIGASE_PREPARE_REGISTERS_H

#include "Support/LLVM.h"

namespace ligase {

/// Takes loops in simple form, and returns whether it changed the function.
bool keepInRegisters(Function &F, bool IsRoot, bool IsReversed, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

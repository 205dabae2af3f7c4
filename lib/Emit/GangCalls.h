// The calling convention of a wide request's sweeps. Each varying parameter becomes a pointer to an
// array with an entry for each gang, and a varying result is left in such an array.
#ifndef LIGASE_EMIT_GANGCALLS_H
#define LIGASE_EMIT_GANGCALLS_H

#include "Support/Gangs.h"

namespace ligase {

/// Replaces each function that has a signature in `Gangs`.
void passArraysForGangs(Module &M, const LaneGangs &Gangs, FunctionAnalysisManager &Analyses);

/// The array that `V` is read from, if it stands for a varying parameter. That never changes.
Value *arrayOfParameter(const Value &V);

} // namespace ligase

#endif

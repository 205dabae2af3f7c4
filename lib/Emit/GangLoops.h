// Turns the sweeps of a wide request, which are built for one gang, into code that runs all.
//
//   1. Varying parameters and results become arrays (GangCalls.h).
//   2. The varying instructions are brought together in stretches (GangSchedule.h).
//   3. Each stretch becomes a loop over the gangs. A value that another stretch uses goes there
//      through an array on the stack.
#ifndef LIGASE_EMIT_GANGLOOPS_H
#define LIGASE_EMIT_GANGLOOPS_H

#include "Support/Gangs.h"

namespace ligase {

/// Comes last, since it replaces the request's sweeps by new functions.
void buildGangLoops(Module &M, const LaneGangs &Gangs, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

// Tells the user what the tape holds, how much, and why: one remark for each line and cause.
#ifndef LIGASE_EMIT_TAPEREMARKS_H
#define LIGASE_EMIT_TAPEREMARKS_H

#include "Emit/ForwardSweep.h"
#include "Tape/Planner.h"

namespace ligase {

/// The planner has explained `Plan`.
void remarkOnTape(ForwardSweep &S, const TapePlanner &Planner, const ScopePlan &Plan);

} // namespace ligase

#endif

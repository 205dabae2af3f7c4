// Decides which stretches of a sweep become loops over its gangs. See Support/Gangs.h.
//
// A stretch begins with a varying instruction. Uniform ones that follow are moved ahead of it for
// as long as they can be, and the first that cannot ends it. Conditional code whose condition
// varies is a part of a stretch.
//
// A loop over arrays would no longer vectorise with another inside it. So it is a stretch of its
// own if each gang can run its uniform instructions again.
#ifndef LIGASE_EMIT_GANGSCHEDULE_H
#define LIGASE_EMIT_GANGSCHEDULE_H

#include "Emit/Varying.h"

namespace ligase {

/// Code that is entered and left at one place.
struct GangStretch {
  Instruction *First;
  /// A placeholder that follows the last instruction.
  Instruction *End;
  SmallVector<Instruction *, 0> Members;
};

struct GangSchedule {
  /// Those of one block are in order.
  SmallVector<GangStretch, 0> Stretches;
  /// The varying addresses and parameters that are in no stretch, since each can compute them.
  SmallSetVector<Instruction *, 16> Floating;
  VaryingValues Varying;
};

/// Afterwards no stack slot of fixed size varies, nor any phi outside the stretches.
GangSchedule scheduleGangs(Function &F, const LaneGangs &Gangs, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

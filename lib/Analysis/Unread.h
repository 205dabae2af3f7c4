// Is what a routine leaves in an array ever read?
//
// Only an array that the same function allocates, and whose every reader is in that function
// too, can be shown not to be. When unsure, the answer is that it is read.
#ifndef LIGASE_ANALYSIS_UNREAD_H
#define LIGASE_ANALYSIS_UNREAD_H

#include "Analysis/PointsTo.h"

namespace ligase {

bool isUnreadAfter(const PreparedProgram &P, const PointsToInfo &PointsTo,
                   const Instruction &Writer, const Value &Address);

} // namespace ligase

#endif

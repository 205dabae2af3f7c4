// Does every path to an instruction pass one of some others, with no write to an array in between?
//
// The walk goes backwards through the whole request, blind to calling context. When unsure, the
// answer is no.
#ifndef LIGASE_ANALYSIS_BACKWARDWALK_H
#define LIGASE_ANALYSIS_BACKWARDWALK_H

#include "Analysis/Overwrites.h"

namespace ligase {

/// Whether every path back from `Start` meets an `IsGoal`, or the start of the request, before any
/// write to the floats at `Address` but those that it may `Pass`.
bool meetsBeforeWrite(const PreparedProgram &P, const OverwriteInfo &Overwrites,
                      const Instruction &Start, const Value &Address,
                      function_ref<bool(const Instruction &)> IsGoal,
                      function_ref<bool(const Instruction &)> Pass);

} // namespace ligase

#endif

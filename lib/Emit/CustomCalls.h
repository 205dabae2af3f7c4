// Calls of a function that has a rule of the user's.
#ifndef LIGASE_EMIT_CUSTOMCALLS_H
#define LIGASE_EMIT_CUSTOMCALLS_H

#include "Emit/Sweep.h"

namespace ligase {

/// Builds the functions that `Of` is declared with as calls of its rule, so that the sweeps
/// treat it like any function. The frame holds the rule's tape.
void buildRuleAdapters(Derivation &Shared, Function &Of);

/// Refuses what the rule cannot know of, and keeps alive what its second half may read.
void checkCustomCall(Sweep &S, CallBase &Call);

} // namespace ligase

#endif

// Gives a program the derivative of its general side where it takes a shortcut for an exact value.
//
//   if (b[j] != 0) { ... }     only skips work that changes nothing at 0;
//   if (t == 0) return 0;      returns what the rest would.
//
// Each decision that is proved to be of this kind is rewritten, and its tests are closed. The
// program tells the user of the others when they hold.
#ifndef LIGASE_SHORTCUTS_SETTLE_H
#define LIGASE_SHORTCUTS_SETTLE_H

#include "Prepare/Program.h"
#include "Shortcuts/Decisions.h"

namespace ligase {

/// Returns whether it has changed the program, whose analyses are then out of date.
bool settleShortcuts(PreparedProgram &Program, VariedTest IsVaried, RuntimeLinker &Runtime,
                     FunctionAnalysisManager &Analyses);

/// Emits the call that tells the user of a test, which is at `Place`.
void createNote(IRBuilderBase &B, RuntimeLinker &Runtime, StringRef Place);

} // namespace ligase

#endif

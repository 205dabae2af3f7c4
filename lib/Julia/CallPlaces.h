// Tells the package where the function is when the package itself has to refuse something.
//
// A derivative keeps no line tables. So each call that may end in the package's own code is
// bracketed by `ligase_enter_place(text)` and `ligase_leave_place()`. The text has a line for each
// inlined function, innermost first, in the form `name<tab>file:line`.
#ifndef LIGASE_JULIA_CALLPLACES_H
#define LIGASE_JULIA_CALLPLACES_H

#include "Support/LLVM.h"

namespace ligase::julia {

/// Runs once the guards and the dynamic calls are in place.
void notePlaces(Module &M);

} // namespace ligase::julia

#endif

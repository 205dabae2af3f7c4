// Refuses a routine whose callback may carry active values past its rule.
#ifndef LIGASE_HANDLERS_ROUTINES_SELECTION_H
#define LIGASE_HANDLERS_ROUTINES_SELECTION_H

#include "Emit/ForwardSweep.h"
#include "Library/Callbacks.h"

namespace ligase {

/// The worst effect of the functions that `Pointer` may hold.
CallbackEffect effectOfSelection(const RequestInfo &Info, const Value &Pointer);

void checkSelection(ForwardSweep &S, CallBase &Call, const Value &Pointer);

} // namespace ligase

#endif

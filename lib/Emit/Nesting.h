// What an outer derivative does with the runtime calls in the code of an inner one.
#ifndef LIGASE_EMIT_NESTING_H
#define LIGASE_EMIT_NESTING_H

#include "Emit/Sweep.h"

namespace ligase {

/// A rule asks whether a value is just a constant, to skip work. It is only if it has no
/// derivative at this level either.
void refineShortcut(Sweep &S, IRBuilderBase &B, CallBase &Test);

} // namespace ligase

#endif

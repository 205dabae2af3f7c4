// The refusals and the tests at run time for what the analyses found that no shadow can follow.
#ifndef LIGASE_EMIT_CHECKS_H
#define LIGASE_EMIT_CHECKS_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// Stops the forward sweep before `I` if that would lose a derivative.
void checkInstruction(ForwardSweep &S, Instruction &I);
/// A sweep needs more stack than its primal, so a recursive one stops before it runs out.
void checkStack(ForwardSweep &S, IRBuilderBase &B, Value *Context);

/// Reports a call in an inactive function whose rule would have to give its output a derivative.
void refuseWriteInInactive(ForwardSweep &S, CallBase &Call);

} // namespace ligase

#endif

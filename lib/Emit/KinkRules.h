// The derivatives of the marks of Prepare/KinkMarks.h.
#ifndef LIGASE_EMIT_KINKRULES_H
#define LIGASE_EMIT_KINKRULES_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// The term that `Seed` makes by the operand at `Position`. Null unless `I` is a mark whose term is
/// not that of `with_value`.
Value *scaleKinkMark(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                     Value *Seed);

} // namespace ligase

#endif

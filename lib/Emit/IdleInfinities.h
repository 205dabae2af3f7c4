// Drops the terms of a derivative that are not finite only through an infinity on which the result
// does not depend. `InfinityInfo` says where to look for them.
#ifndef LIGASE_EMIT_IDLEINFINITIES_H
#define LIGASE_EMIT_IDLEINFINITIES_H

#include "Emit/ReverseSweep.h"

namespace ligase {

/// `Scale(Seed)`, or zero if that term is idle. `Scale` multiplies by the derivative of the real
/// `I` by its operand at `Position`, and gives null if it has no rule. If `IsStrongZero`, the term
/// is zero wherever its seed is.
Value *scaleUnlessIdle(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                       Value *Seed, bool IsStrongZero, function_ref<Value *(Value *)> Scale);

/// Ahead of the adjoint of `I`, makes that of each pole NaN which `I` undoes or hands on.
void spoilUndonePoles(ReverseSweep &R, Instruction &I);

/// Beside the adjoint of a phi: if it is a relay, leaves for its edges whether it has been undone.
void finishRelay(ReverseSweep &R, PHINode &Phi);

/// Whether each term of the complex function `I` is to be zero where its seed is.
bool dropsUnseededTerms(const ForwardSweep &S, const Instruction &I);

} // namespace ligase

#endif

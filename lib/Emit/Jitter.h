// Keeps the seed of an eigenvector from being zero by accident.
//
// The vectors of a repeated eigenvalue have no derivative, and their rule takes a seed of zero to
// mean that the result does not use them. But V log(w) V^T uses them at the identity, where each is
// multiplied by 0. So once a request has met values that are nearly repeated, its reverse sweep
// changes by a rounding error each factor that is active and scales something computed from
// vectors. The factors of BLAS jitter in forward mode too, since
// it skips a zero and would drop the vectors' NaN with it.
#ifndef LIGASE_EMIT_JITTER_H
#define LIGASE_EMIT_JITTER_H

#include "Emit/ReverseSweep.h"

namespace ligase {

/// `Share` is what `I` gives to `Operand` of its own `Seed`. It comes back as it is unless it is to
/// jitter.
Value *jitterShare(ReverseSweep &R, Instruction &I, Value *Operand, Value *Seed, Value *Share);

/// A factor that is a float or a vector of them, jittered if `IsAllowed` holds at run time.
Value *jitterFactor(ForwardSweep &S, IRBuilderBase &B, Value *Factor, Value *IsAllowed);

} // namespace ligase

#endif

// Derivatives of bitwise operations on integers that carry floats.
#ifndef LIGASE_EMIT_BITS_H
#define LIGASE_EMIT_BITS_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// `Seed` times the derivative of `I` by one operand. Null if it is known to have none.
Value *scaleBits(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position, Value *Seed);

/// Whether `Bits`, the tangent or adjoint of the integer `Of`, holds a float other than
/// zero. Integers and addresses in shadows look denormal, or if negative like NaN.
Value *holdsDerivative(const ForwardSweep &S, IRBuilderBase &B, const Value &Of, Value *Bits);

} // namespace ligase

#endif

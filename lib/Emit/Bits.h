// Derivatives of bitwise operations on integers that carry floats.
#ifndef LIGASE_EMIT_BITS_H
#define LIGASE_EMIT_BITS_H

#include "Emit/Sweep.h"

namespace ligase {

/// `Seed` times the derivative of `I` by one operand. Null if it is known to have none.
Value *scaleBits(Sweep &S, IRBuilderBase &B, Instruction &I, unsigned Position, Value *Seed);

/// Whether `Bits`, the tangent or adjoint of the integer `Of`, holds a float other than
/// zero. Integers and addresses in shadows look denormal, or if negative like NaN.
Value *holdsDerivative(const Sweep &S, IRBuilderBase &B, const Value &Of, Value *Bits);

/// Lane by lane, whether a 64-bit word may be an address: as a double, it is denormal or zero.
Value *isAddressOrZero(IRBuilderBase &B, Value *Word);

} // namespace ligase

#endif

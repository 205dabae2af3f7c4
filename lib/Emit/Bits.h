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

/// A value whose size is a multiple of eight bytes, as 64-bit words. `fromWords` is the opposite.
Value *toWords(IRBuilderBase &B, Value *V);
Value *fromWords(IRBuilderBase &B, Value *Words, Type *Ty);

/// Word by word, whether the prepared `V` holds an address. `Test` decides where the types do not.
Value *holdsAddress(const Sweep &S, IRBuilderBase &B, const Value &V, Value *Test);

/// Lane by lane, whether a 64-bit word may be an address: as a double, it is denormal or zero, or a
/// NaN with an address for its payload.
Value *isAddressOrZero(IRBuilderBase &B, Value *Word);

} // namespace ligase

#endif

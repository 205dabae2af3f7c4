// The tangents of a request with the marker `enzyme_dependences`, which are sets of bits.
//
// Where an ordinary tangent is a sum of the operands' tangents times slopes, this one is the union
// of their bits. So it tells which inputs a value depends on along the path that ran, however small
// a slope is at this point. It is the dependency propagation of Griewank and Walther, Evaluating
// Derivatives, chapter 7.
//
// A set is a float: 0, or a number whose magnitude is in [1, 2). Its members are the sign and the
// leading bits of the fraction. A union of those is another, and they survive whatever only moves a
// tangent, converts it, or tests it for zero. So only arithmetic needs rules of its own.
#ifndef LIGASE_EMIT_DEPENDENCES_H
#define LIGASE_EMIT_DEPENDENCES_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// How many members a set can have in this request, which its narrowest float decides. None if a
/// handler would compute with the sets as numbers, or an outer request would.
unsigned countDependenceBits(const DerivativeSet &Derivatives);

/// The set of the active `I`, or null if that is no arithmetic, and so has its usual tangent.
Value *uniteDependences(ForwardSweep &S, IRBuilderBase &B, Instruction &I);

/// Adds the members of `Set` to the set at `Shadow`, as `Sum` adds to its primal.
void uniteAtomically(IRBuilderBase &B, const AtomicRMWInst &Sum, Value *Shadow, Value *Set);

} // namespace ligase

#endif

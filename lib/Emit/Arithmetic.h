// Sums and products of derivatives.
#ifndef LIGASE_EMIT_ARITHMETIC_H
#define LIGASE_EMIT_ARITHMETIC_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// The sum of two tangents or adjoints of `Of`, whatever its type. Null if it is an
/// integer that carries floats of an unknown width.
Value *addDerivatives(const ForwardSweep &S, IRBuilderBase &B, const Value &Of, Value *X, Value *Y);

/// `Product`, or zero where its factor `Seed` is zero, although the other may be a NaN or poison.
/// In a derivative that is differentiated again, a finite product is left alone, since a zero seed
/// may have a tangent. So is any where `Condition` is given and false.
Value *keepZero(const ForwardSweep &S, IRBuilderBase &B, Value *Seed, Value *Product,
                Value *Condition = nullptr);

} // namespace ligase

#endif

// The derivative of an instruction that computes a value from values: a linear map
// from the tangent of each operand, and its transpose.
#ifndef LIGASE_EMIT_LINEAR_H
#define LIGASE_EMIT_LINEAR_H

#include "Emit/Sweep.h"

namespace ligase {

class Linearization {
public:
  /// `B` is just after `I` in the forward sweep, or anywhere in the reverse one.
  Linearization(Sweep &S, IRBuilderBase &B, Instruction &I);

  /// Null if the instruction has no rule.
  Value *tangent();
  /// Gives each active operand its share of `Seed`. False if there is no rule.
  bool transpose(Value *Seed, function_ref<void(Value *Operand, Value *Share)> Give);

  /// Reports that there is no rule. `Seed` is given in reverse mode.
  void refuse(Value *Seed = nullptr);

private:
  bool isLinear() const;
  bool takesLowBits() const;
  Value *plainTangent();
  Value *unlessRounded(Value *Derivative);
  Value *transposeLinear(unsigned Position, Value *Seed);
  Value *scale(unsigned Position, Value *Seed);

  Value *transposeShuffle(unsigned Position, Value *Seed);
  Value *primal(unsigned Position) const;

  Sweep &S;
  IRBuilderBase &B;
  Instruction &I;
  const MathFunction *Math;
  /// A zero times anything is to be zero.
  bool IsStrongZero;
  /// The positions of the active operands.
  SmallVector<unsigned, 3> Inputs;
};

/// The sum of two tangents or adjoints of `Of`, whatever its type. Null if it is an
/// integer that carries floats of an unknown width.
Value *addDerivatives(const Sweep &S, IRBuilderBase &B, const Value &Of, Value *X, Value *Y);

/// `Product`, or zero where its factor `Seed` is zero, although the other may be a NaN or poison.
/// In a derivative that is differentiated again, a finite product is left alone, since a zero seed
/// may have a tangent.
Value *keepZero(const Sweep &S, IRBuilderBase &B, Value *Seed, Value *Product);

} // namespace ligase

#endif

// The derivative of an instruction that computes a value from values: a linear map
// from the tangent of each operand, and its transpose.
#ifndef LIGASE_EMIT_LINEAR_H
#define LIGASE_EMIT_LINEAR_H

#include "Emit/ForwardSweep.h"

namespace ligase {

class Linearization {
public:
  /// `B` is just after `I` in the forward sweep, or anywhere in the reverse one.
  Linearization(ForwardSweep &S, IRBuilderBase &B, Instruction &I);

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
  Value *timesPartial(unsigned Position, Value *Seed);
  Value *scale(unsigned Position, Value *Seed);

  Value *transposeShuffle(unsigned Position, Value *Seed);
  Value *primal(unsigned Position) const;

  ForwardSweep &S;
  IRBuilderBase &B;
  Instruction &I;
  const MathFunction *Math;
  /// A zero times anything is to be zero.
  bool IsStrongZero;
  /// The positions of the active operands.
  SmallVector<unsigned, 3> Inputs;
};

} // namespace ligase

#endif

// Builds the witness of a kink: a float whose derivative is not zero in any direction that leaves
// the kink, at first order or at a higher one. Its value means nothing.
//
// A sum of squares does not move at first order, so the witness looks through sums and products for
// the factors that are 0. What it cannot look through, it marks with a `KinkMark::Doubt`.
#ifndef LIGASE_PREPARE_WITNESSES_H
#define LIGASE_PREPARE_WITNESSES_H

#include "Prepare/Norms.h"

namespace ligase {

/// In all of these, null stands for a witness that never moves.
class WitnessBuilder {
public:
  /// It is ready after the call, and does not move away from the kink.
  Value *of(const Norm &Kink);
  /// For the motion of `V` away from 0.
  Value *ofZero(IRBuilderBase &B, Value *V);

  /// A witness that moves if either does.
  Value *join(IRBuilderBase &B, Value *First, Value *Second);

  /// Whether `I` only moves lanes, converts them or selects among them.
  static bool onlyMoves(const Instruction &I);
  /// Does that to the witnesses of its operands.
  static Value *move(IRBuilderBase &B, Instruction &I, function_ref<Value *(Use &)> WitnessOf);

  static Value *choose(IRBuilderBase &B, Value *Condition, Value *Then, Value *Else = nullptr);

private:
  /// For the motion of `V` away from 0 that is not of the first order.
  Value *ofHigherOrders(Value *V);
  Value *lookThrough(IRBuilderBase &B, Instruction &I);
  Value *ofProduct(IRBuilderBase &B, Value *X, Value *Y);

  DenseMap<const Value *, Value *> Known;
  unsigned Joins = 0, Depth = 0;
};

} // namespace ligase

#endif

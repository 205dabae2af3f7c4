// The function that runs backwards, as the builders and the handlers emit into it: the adjoints of
// values, and the place where code goes.
//
// That code may use any value of the forward sweep, such as `S.primal(V)` and `S.shadow(V)`. The
// tape brings those over afterwards.
#ifndef LIGASE_EMIT_REVERSESWEEP_H
#define LIGASE_EMIT_REVERSESWEEP_H

#include "Emit/ForwardSweep.h"

namespace ligase {

class ReverseSweep {
public:
  explicit ReverseSweep(ForwardSweep &S);

  // These take values of the prepared function, and work on the lane `S.Lane`.

  bool hasAdjoint(const Value &V) const;
  /// Adds `Share` to the adjoint of `V`, if that has one.
  void give(Value *V, Value *Share);
  /// The whole adjoint of `V`, which is zero again afterwards.
  Value *take(Value &V);
  /// Between blocks: the adjoint so far of a value that crosses them.
  Value *peek(Value &V) { return B.CreateLoad(V.getType(), variableOf({&V, S.Lane})); }
  /// A variable of the type of `V` that starts at zero, and is not its adjoint. `Number` is from 1.
  AllocaInst *otherVariable(Value &V, unsigned Number) {
    return variableOf({&V, S.Lane + Number * S.width()});
  }
  /// The sum of two adjoints of `Of`, whatever its type.
  Value *add(const Value &Of, Value *X, Value *Y);
  /// Adds `Share` to the shadow of what `Load` reads, or of what lies `Offset` bytes after that.
  void addToShadow(LoadInst &Load, Value *Share, int64_t Offset = 0);

  /// For all lanes: the opposite of `ForwardSweep::buildCall`.
  void buildCall(CallBase &Call, const DerivedFunction &Callee);

  // Adjoints that cross blocks live in variables until the sweep is complete.

  /// Ends the work on a block, by adding what it has given to the variables.
  void flush();
  void initializeVariables(function_ref<bool(const BasicBlock &)> IsInLoop);
  void promoteVariables();

  ForwardSweep &S;
  IRBuilder<> B;
  /// The prepared instruction that is being reversed.
  Instruction *Current = nullptr;
  std::unique_ptr<Accumulators> Sums;

private:
  /// A prepared value and a lane.
  using Adjoint = std::pair<Value *, unsigned>;

  AllocaInst *variableOf(Adjoint Of);

  MapVector<Adjoint, AllocaInst *> Variables;
  /// What the current block has added to each adjoint.
  MapVector<Adjoint, Value *> Pending;
};

} // namespace ligase

#endif

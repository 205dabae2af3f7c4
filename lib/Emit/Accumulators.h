// Where the reverse sweep of a thread adds to shadows that others add to as well.
//
//   x = *p    own(dp) += dx
//   *p = x    dx += *dp + own(dp),  *dp = own(dp) = 0
//
// The runtime keeps `own`: see runtime/Accumulators.h. An access claims its bytes just before it
// uses them. An inner loop claims all of its ranges at once if they are known, and then vectorises.
#ifndef LIGASE_EMIT_ACCUMULATORS_H
#define LIGASE_EMIT_ACCUMULATORS_H

#include "Emit/Tape.h"

namespace ligase {

class Accumulators {
public:
  Accumulators(Sweep &S, const Tape &Saved, IRBuilderBase &B);

  /// Emits the claims of a loop of the forward sweep, which the reverse one is about to enter.
  void enterLoop(const Loop &L);

  /// The thread's accumulator for a load, a store or an atomic sum, or null if it needs none.
  Value *of(Instruction &Access);
  /// If threads share what `Load` reads but it has no type to be summed in, this refuses any
  /// `Share` that is not zero, and returns true.
  bool checkUntyped(LoadInst &Load, Value *Share);

  // These surround what `Emit` emits for an adjoint.

  /// `Emit` gets what is to stand for the source's shadow, or null for the shadow itself.
  void aroundMove(MemIntrinsic &Move, function_ref<void(Value *Source)> Emit);
  void aroundRoutine(CallBase &Call, function_ref<void()> Emit);
  /// For all lanes at once.
  void aroundRule(CallBase &Call, function_ref<void()> Emit);

private:
  /// A range of a shadow. It is empty if the memory turns out to be constant.
  struct Claim {
    Value *Begin, *End;
    unsigned Group;
    /// For a loop: the variable that gets the accumulator for `Begin`.
    AllocaInst *Variable = nullptr;
  };

  Type *realsOf(Instruction &Access) const;
  bool needsOwn(Instruction &Access) const;
  std::optional<unsigned> groupFor(const Instruction &I, const Value &Address, Type *Real) const;
  void plan(const Loop &Prepared, const Loop &Forward);
  SmallVector<Value *> claim(ArrayRef<Claim> Claims);
  Value *shifted(Value *Shadow, const Claim &In, Value *Own);
  Claim spanning(Value &Address, Value *Offset, Value *Bytes, unsigned Group);
  void settle(Value &Address, Value *Offset, Value *Bytes);
  void underLock(function_ref<void()> Emit);

  Sweep &S;
  const SharingInfo &Sharing;
  IRBuilderBase &B;
  DenseMap<const Loop *, SmallVector<Claim, 0>> OfLoop;
  /// By access and lane.
  DenseMap<std::pair<const Instruction *, unsigned>, Claim> Planned;
};

} // namespace ligase

#endif

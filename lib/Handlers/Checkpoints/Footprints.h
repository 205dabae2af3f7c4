// Has the code of a step that may be replayed tell the runtime what memory it touches, and
// refuses what could not be undone.
#ifndef LIGASE_HANDLERS_CHECKPOINTS_FOOTPRINTS_H
#define LIGASE_HANDLERS_CHECKPOINTS_FOOTPRINTS_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// Outside a step, none of these does anything.
class StepFootprints {
public:
  explicit StepFootprints(const RequestInfo &Info);

  /// Adds the notes on the primal's memory to a forward sweep that is built but not finished.
  void note(ForwardSweep &S) const;
  /// Except that on a free, which must come before the block's shadow is given to another.
  void noteFree(ForwardSweep &S, Instruction &I) const;

  /// Whether a write there must be noted, or a read, since what it finds may not last.
  bool needsNote(const Function &F, const Value &Address, bool Writes) const;
  /// Notes that a load or a store is repeated on the shadow. The shadow of a word counts only if
  /// it `IsAddress`, since adjoints must not be undone.
  void noteShadow(ForwardSweep &S, IRBuilderBase &B, Instruction &Access,
                  function_ref<Value *()> IsAddress) const;
  /// `I` overwrites a shadow that may hold adjoints by the time it is replayed.
  void refuseUnion(ForwardSweep &S, Instruction &I, const Value &Address) const;

private:
  class Noter;

  /// Whether `Address`, in the prepared `F`, may lead to memory that is not the step's own.
  bool outlivesStep(const Function &F, const Value &Address) const;
  bool isLocal(const Function &F, ObjectId Id) const;

  const RequestInfo &Info;
  /// For each step's number, the function that runs it.
  StringMap<const Function *> Replays;
  /// The objects that an access may reach beside memory that outlives its step.
  BitVector IsMixed;
};

} // namespace ligase

#endif

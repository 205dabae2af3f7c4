// The code by which a thread gets its accumulators. See runtime/threads/Accumulators.h.
#ifndef LIGASE_HANDLERS_THREADS_CLAIMS_H
#define LIGASE_HANDLERS_THREADS_CLAIMS_H

#include "Library/RuntimeLinker.h"

namespace ligase {

/// A range of a shadow. It is empty if the memory turns out to be constant.
struct Claim {
  Value *Begin, *End;
  unsigned Group;
  /// For a loop: the variable that gets the accumulator for `Begin`.
  AllocaInst *Variable = nullptr;

  /// What stands for `Shadow`, if `Own` does for `Begin`.
  Value *shifted(IRBuilderBase &B, Value *Shadow, Value *Own) const {
    return B.CreatePtrAdd(Own, B.CreatePtrDiff(B.getInt8Ty(), Shadow, Begin));
  }
};

class ClaimBuilder {
public:
  using GuardEmitter = function_ref<void(Value *Condition, function_ref<void()> Emit)>;

  explicit ClaimBuilder(RuntimeLinker &Runtime) : Runtime(Runtime) {}

  /// Returns the accumulator for the beginning of each. Any later claim may move them.
  SmallVector<Value *> claim(IRBuilderBase &B, Value *Worker, ArrayRef<Claim> Claims,
                             GuardEmitter OnlyIf);

private:
  RuntimeLinker &Runtime;
  /// How many places of the request have made a claim.
  unsigned Sites = 0;
};

} // namespace ligase

#endif

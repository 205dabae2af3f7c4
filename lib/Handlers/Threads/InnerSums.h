// The shared sums of a reverse sweep that forward mode differentiates again.
//
// An outer derivative could not follow a thread's accumulators. So the inner sweep says what they
// stand for, in code that is differentiated like the user's:
//
//   x = *p    atomic *dp += dx
//   *p = x    settle(dp),  dx += *dp,  *dp = 0
//
// The last level then moves those sums, and their tangents, to accumulators of its own threads. A
// call that adds to shared shadows has no such form, and runs under a lock.
#ifndef LIGASE_HANDLERS_THREADS_INNERSUMS_H
#define LIGASE_HANDLERS_THREADS_INNERSUMS_H

#include "Emit/ForwardSweep.h"
#include "Handlers/Threads/Claims.h"

namespace ligase {

// For the inner sweep.

/// Whether `createInnerSum` takes so many bytes of that type.
bool canSumAtomically(const Type &Real, uint64_t Bytes);
Instruction &createInnerSum(IRBuilderBase &B, Value *Shadow, Value *Share, Type &Real,
                            unsigned Group);

/// Calls a function of the runtime on the accumulators of the thread, at whatever level has them. A
/// `Settle` gets a group if no other thread can access its bytes.
Instruction &callOnSums(DerivativeSet &Derivatives, IRBuilderBase &B, RuntimeFn Callee,
                        ArrayRef<Value *> Operands, std::optional<unsigned> Group = std::nullopt);

// For the levels around it.

/// Has such a call go by this level's accumulators, and settle the tangents too.
void takeOverCallOnSums(ForwardSweep &S, CallBase &Call);

/// Is for a complete sweep of the last level.
void moveSumsToAccumulators(Function &Sweep, ClaimBuilder &Claimer,
                            FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

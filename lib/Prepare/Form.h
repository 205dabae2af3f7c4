// The form of a prepared function, and the marks that it carries:
//
//   - values in registers and small functions inlined, at every optimisation level;
//   - floats that an inner loop reuses in registers too, behind a test if need be;
//   - no variable arguments, and outside regions no atomic exchange that is not also a store;
//   - every call direct, but for a last resort behind each indirect one;
//   - reducible control flow, simple loops and one return;
//   - the requests that it holds answered, by code that can be differentiated again;
//   - an OpenMP region a call of a function that stands for all its threads;
//   - in reverse mode, an event wherever those threads may synchronise;
//   - no load or store of an aggregate, and no argument copied by the ABI;
//   - an exception that may be caught within the request leaves a function
//     through the block before its return.
#ifndef LIGASE_PREPARE_FORM_H
#define LIGASE_PREPARE_FORM_H

#include "Library/Marks.h"

namespace ligase {

/// On instructions without a line: the name of the function they were written in.
constexpr StringLiteral OriginMetadata = "ligase.origin";

/// The TBAA type of a load or a store of a pointer or a float that no optimiser has touched, so
/// that it has the type which the source gave it. The type has a root of its own, and so may alias
/// anything. Other metadata would be dropped when two equal loads become one.
constexpr StringLiteral UntouchedType = "ligase.untouched";

/// On a function that calls one other, its step, which the reverse sweep is to run again. With
/// the value "loop", it does so as often as its first argument says, and the second is a number
/// of snapshots.
constexpr StringLiteral ReplayAttribute = "ligase-replay";
/// On a step and all that it calls. The value tells steps apart.
constexpr StringLiteral StepAttribute = "ligase-step";

/// On a function that stands for a loop, and calls one that runs a strip of its iterations. The
/// value is the number of ranges that a strip saves. See Strips/Outline.h.
constexpr StringLiteral StripsAttribute = "ligase-strips";
/// On a store by which a value crosses to or from a strip, if it may then go unused.
constexpr StringLiteral UnsureMetadata = "ligase.unsure";

/// On a write that the reverse sweep undoes: always, or if it meets a load that is watched. See
/// Undo/Undo.h.
constexpr StringLiteral UndoneMetadata = "ligase.undone", TestedMetadata = "ligase.tested",
                        WatchedMetadata = "ligase.watched";

/// A hint on an innermost loop in which no iteration accesses what another writes.
constexpr const char *ApartLoopHint = "ligase.loop.apart";
/// A hint on a loop of a sweep whose operands may well be active in one run and constant in
/// another.
constexpr const char *MixedLoopHint = "ligase.loop.mixed";

/// On a function of a source location and an address, which passes them to one other. That is what
/// each thread of a region runs.
constexpr StringLiteral RegionAttribute = "ligase-region";
/// On all that those threads run.
constexpr StringLiteral ParallelAttribute = "ligase-parallel";
/// On a call that does nothing, and marks an event.
constexpr StringLiteral EventAttribute = "ligase-event";

/// In an inner reverse sweep, on an atomic sum that the last level is to make in an accumulator,
/// and on a call that is to find those accumulators. Either may name a `rt::Claim::Group`. See
/// Handlers/Threads/InnerSums.h.
constexpr StringLiteral InnerSumMetadata = "ligase.inner-sum",
                        InnerSumAttribute = "ligase-inner-sum";

inline bool concernsInnerSums(const Instruction &I) {
  return isa<CallInst>(I) ? cast<CallInst>(I).hasFnAttr(InnerSumAttribute)
                          : isa<AtomicRMWInst>(I) && I.hasMetadata(InnerSumMetadata);
}

inline bool isEvent(const Instruction &I) {
  return isa<CallInst>(I) && cast<CallInst>(I).hasFnAttr(EventAttribute);
}

/// On a compare-and-swap that makes an atomic operation happen, and on the plain store after it
/// that shows the analyses what it did. That store is erased once all derivatives are built.
constexpr StringLiteral ExchangeMetadata = "ligase.exchange";

/// Whether `I` adds to a float atomically, or subtracts, and nothing uses the old value.
bool isAtomicSum(const Instruction &I);

/// Answers a request that stands in a clone, and returns whether it could.
using InnerAnswer = function_ref<bool(CallBase &)>;

/// Whether `V` is computed in, or passed to, a function whose values carry no derivatives.
bool isInInactive(const Value &V);

/// Erases those of `Candidates` that only each other use.
void eraseUnused(ArrayRef<Function *> Candidates, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

// Blocks that the program never frees, since its host has a collector.
//
// The host may find at run time that a block has died, and hand it out again. Only the request
// knows whether its reverse sweep still needs it. So each call of an allocator with
// `OfferedAttribute` is followed by these, of which julia/src/heap.c has the bodies:
//
//   __ligase_host_offer(block)          the block, or a tangent's, is not needed after its death
//   __ligase_host_offer_spare(shadow)   nor is this recycled shadow, which lies on the tape
//   __ligase_host_dead_spare()          returns such a shadow whose block has died, or null
//   __ligase_host_keep()                an inner request needs it, whatever the outer one offers
//
// The host also uses again what a step of a checkpointed loop has allocated, if it has no tape or
// is replayed. The last operand of `ligase_begin_step` tells it which.
#ifndef LIGASE_HANDLERS_ALLOCATORS_COLLECTED_H
#define LIGASE_HANDLERS_ALLOCATORS_COLLECTED_H

#include "Emit/ForwardSweep.h"

namespace ligase {

class CollectedBlocks {
public:
  explicit CollectedBlocks(DerivativeSet &Derivatives) : Derivatives(Derivatives) {}

  /// Tells each step how it runs. No sweep is built yet.
  void describeSteps() const;

  // `Call` is any call of an allocator, and these do nothing unless its blocks are offered.

  /// A forward sweep has a copy of `Call`.
  void noteCopy(ForwardSweep &S, CallBase &Call);
  /// The sweep is about to take a recycled shadow of `Bytes` for it. Returns the size to take.
  Value *prepareSpare(ForwardSweep &S, IRBuilderBase &B, const CallBase &Call, Value *Bytes) const;
  /// It has taken one.
  void offerSpare(ForwardSweep &S, IRBuilderBase &B, CallBase &Call) const;
  /// The sweep has called the allocator again, for a shadow.
  void offerTwin(IRBuilderBase &B, const CallBase &Call, Value &Twin) const;

  /// Every function has been planned. This adds calls to the prepared ones, which have no meaning.
  void offerPrimals() const;

private:
  bool isOffered(const CallBase &Call) const;

  enum class StepKind : uint8_t { Taped, Plain, Replayed };

  DerivativeSet &Derivatives;
  /// Each prepared call, with its copy.
  SmallVector<std::pair<CallBase *, CallBase *>> Copies;
};

} // namespace ligase

#endif

// A thread's private sums for shadows that other threads add to as well.
//
// The thread claims a range of a shadow and gets zeroed memory of its own to add to. At any time an
// address has at most one such accumulator, so that a store's adjoint can find it. The sums reach
// the shadow under a lock, and only those that are not zero: the bytes between may be another
// thread's to consume, or not be floats, or not exist.
//
// Small claims merge into large extents at a rate that their number pays for. So dense access ends
// in a few extents, and sparse access costs no more than a locked addition each time.
#ifndef LIGASE_RUNTIME_THREADS_ACCUMULATORS_H
#define LIGASE_RUNTIME_THREADS_ACCUMULATORS_H

#include "tape/Context.h"

namespace ligase::rt {

/// The accumulator for `Bytes` bytes from `Begin`. One that is not in use has no bytes.
struct Accumulator {
  uintptr_t Begin, Bytes;
  char *Sums;
  /// The lowest is the first to give up its place.
  uint64_t Priority;

  uintptr_t end() const { return Begin + Bytes; }
  LIGASE_INLINE bool covers(uintptr_t First, uintptr_t Last) const {
    return (Begin <= First) & (Last <= end());
  }
};

/// Those of one `Claim::Group`. Zeroed memory is an empty one.
struct AccumulatorSet {
  Accumulator Places[MostClaims];
  /// The places from here on have never been used.
  unsigned Used;
  /// The bytes that merging may yet cost, and the priority of the last eviction.
  uint64_t Credit, Age;
};

/// What a thread keeps for the regions of one request.
struct Worker : Context {
  /// Counts the times that the team's threads have synchronised.
  uint64_t *Clock = nullptr;
  /// By whether the region may write what they stand for.
  Context Arenas[2];
  AccumulatorSet Sets[ClaimGroups] = {};
  /// By site: where its last claim was found.
  uint8_t Hints[1024] = {};

  /// Adds to the shadows, and forgets, the sums for memory that the region may write.
  void settleChanging();
  /// The same for all.
  void settleAll();
};

} // namespace ligase::rt

#endif

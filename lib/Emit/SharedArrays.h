// Allocates an array of the tape that all the runs of an inner loop share, or several of its loads.
//
// It is allocated before the outer loop, and holds each entry at its distance from the lowest
// address. A test of addresses there finds whether that loop writes to the entries. If it does,
// each load gets an array for each run, as usual. The inner loop is the same either way.
#ifndef LIGASE_EMIT_SHAREDARRAYS_H
#define LIGASE_EMIT_SHAREDARRAYS_H

#include "Emit/ForwardSweep.h"
#include "Tape/Plan.h"

namespace ligase {

/// Where one run of a loop keeps a value for each iteration, as values from before that loop.
struct TapeArray {
  Value *First = nullptr, *Stride = nullptr;
};

/// One for each member.
SmallVector<TapeArray, 1> buildSharedArray(ForwardSweep &S, const TapeScope &Home,
                                           const SharedArray &Plan);

} // namespace ligase

#endif

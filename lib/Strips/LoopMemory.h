// May an outermost loop of the root run at another time, or twice, and on which memory does that
// depend?
//
// Memory that one iteration makes and drops is of no concern. All else is *outer*. When unsure,
// the loop must run once, where it stands.
#ifndef LIGASE_STRIPS_LOOPMEMORY_H
#define LIGASE_STRIPS_LOOPMEMORY_H

#include "Analysis/RequestInfo.h"
#include "Analysis/Touches.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace ligase {

class LoopMemory {
public:
  /// Nothing if the loop has another effect than on memory, or leaves addresses in outer memory.
  static std::optional<LoopMemory> of(const RequestInfo &Info, Loop &L);

  /// The accesses that may reach an outer object.
  SmallVector<Touch> touchesOf(ObjectId Id) const;
  /// Whether nothing but the request can know of an object.
  bool isPrivate(ObjectId Id) const;
  /// Whether the reverse sweep may not find an object as the loop has left it.
  bool isChangedLater(ObjectId Id) const;
  bool isReadLater(ObjectId Id) const;
  /// Whether the loop may throw anything but a lack of memory, or leave by a long jump.
  bool mayThrow() const;

  const RequestInfo &Info;
  Loop &L;
  const Touches Inside;
  /// The accesses to outer objects, with those objects alone.
  SmallVector<Touch, 0> Outer;
  /// The outer objects that it reads, and those that it writes.
  SmallSetVector<ObjectId, 8> Read, Written;

private:
  LoopMemory(const RequestInfo &Info, Loop &L);

  BitVector findOuterObjects() const;
  bool canRepeat(Instruction &I, const BitVector &IsOuter) const;
  bool writesShadowEarly(const Touch &Write) const;

  const Touches After;
};

/// The exit blocks of `L` from which the request can still finish.
SmallVector<BasicBlock *, 2> liveExitsOf(const Loop &L, const PreparedProgram &P);

/// The blocks that `L` leads to if it is left by any other exit.
SmallVector<BasicBlock *> deadEndsOf(const Loop &L, ArrayRef<BasicBlock *> LiveExits);

/// How often the header of `L` is passed before the loop takes its only live exit, or null.
const SCEV *liveExitCount(const Loop &L, const PreparedProgram &P, ScalarEvolution &Evolution);

} // namespace ligase

#endif

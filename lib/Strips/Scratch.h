// Does each iteration of a loop write all that it reads of an array, before it reads it?
//
// Optimised code spells one size in several ways, and has paths for empty arrays on which the
// answer is no. So the answer is a test before the loop, on the sizes and on the conditions that
// the loop does not change. It follows the paths through one iteration, and keeps track of how far
// the array has been filled from the first byte that a read may touch. Any other condition may go
// either way.
#ifndef LIGASE_STRIPS_SCRATCH_H
#define LIGASE_STRIPS_SCRATCH_H

#include "Strips/LoopMemory.h"
#include "Support/Ranges.h"

namespace ligase {

/// The bytes of an object that is allocated once, by the root and outside its loops, or null.
const SCEV *sizeOfObject(const LoopMemory &Memory, ObjectId Id, const LoopInfo &Loops,
                         ScalarEvolution &Evolution);

class ScratchTest {
public:
  /// Nothing if no test could tell that `Id` is scratch space.
  static std::optional<ScratchTest> find(const LoopMemory &Memory, ObjectId Id,
                                         FunctionAnalysisManager &Analyses);

  /// Emits the test in the loop's preheader.
  Value *emit() const;

private:
  /// A loop that moves a store along.
  struct Dimension {
    const Loop *L;
    const SCEV *Stride, *Count;
    /// A block that each of its iterations must pass.
    BasicBlock *Through;
  };

  /// The writes that one instruction makes in a nest of inner loops, or outside any.
  struct Fill {
    const SCEV *Base, *First, *Bytes;
    SmallVector<Dimension, 2> Dimensions;
    /// They are all done by then.
    Instruction *DoneBy;
  };

  struct Use {
    LoopRanges::Range Bytes;
    Instruction *By;
  };

  class Emitter;

  ScratchTest(const LoopMemory &Memory, FunctionAnalysisManager &Analyses);

  bool isComputable(const SCEV *Invariant) const;
  std::optional<Fill> fillBy(const Touch &Write) const;
  bool followsOwnStore(const Touch &Read, ArrayRef<Touch> All) const;
  std::optional<LoopRanges::Range> rangeOf(const Touch &Read, ObjectId Id) const;
  SmallVector<Instruction *> placesOf(Instruction &Read) const;

  const LoopMemory &Memory;
  Loop &L;
  LoopInfo &Loops;
  const DominatorTree &Dominators;
  ScalarEvolution &Evolution;
  SmallVector<Fill, 0> Fills;
  SmallVector<Use, 0> Uses;
};

} // namespace ligase

#endif

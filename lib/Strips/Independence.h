// Are the iterations of a loop independent, as far as derivatives go?
//
// They are if all that one hands to the next is a sum, or is not active. Each active array that the
// loop writes must then be one of these:
//
//   out[i] = ...                    outputs, of which each iteration has its own;
//   total[k] += ...                 sums;
//   work[j] = ...;  ... work[j]     scratch space, whose shadow holds no seed.
//
// The adjoints of such iterations can run in any order. When unsure, the answer is no.
#ifndef LIGASE_STRIPS_INDEPENDENCE_H
#define LIGASE_STRIPS_INDEPENDENCE_H

#include "Strips/Scratch.h"

#include <vector>

namespace ligase {

/// Tells whether no two iterations touch the same bytes of an object.
class OwnBytesTest {
public:
  static std::optional<OwnBytesTest> find(const LoopMemory &Memory, ObjectId Id,
                                          ScalarEvolution &Evolution);
  /// Emits the test in the loop's preheader.
  Value *emit(const Loop &L, ScalarEvolution &Evolution) const;

private:
  /// How far each iteration is from the one before.
  const SCEV *Stride = nullptr;
  /// Where each access would begin and end if that were 0.
  SmallSetVector<std::pair<const SCEV *, const SCEV *>, 4> Bounds;
};

class IndependenceTest {
public:
  /// Different objects are taken to be apart.
  static std::optional<IndependenceTest> find(const LoopMemory &Memory,
                                              FunctionAnalysisManager &Analyses);
  Value *emit(const Loop &L, ScalarEvolution &Evolution) const;

private:
  SmallVector<OwnBytesTest, 0> Outputs;
  std::vector<ScratchTest> Scratch;
};

/// The phi of the header of `L` whose sum leaves by `Result`, a phi of an exit block, or null.
PHINode *sumLeavingBy(const PHINode &Result, const Loop &L);

} // namespace ligase

#endif

// Decides whether an outermost loop of the root is cut into strips, and how they may run.
//
// A *strip* is a run of consecutive iterations that has a tape of its own. There are two ways to
// keep the tape of only one strip at a time:
//
//   - A loop of independent iterations whose tail is linear is *postponed*. The forward sweep skips
//     it, and the reverse sweep runs its strips in order and reverses each at once.
//   - Any other loop is *replayed* once its tape outgrows a budget. The forward sweep keeps only
//     the state with which each strip began, and the reverse sweep runs them again, last first.
//
// What only the running program can tell is tested before the loop. If that fails, it is taped.
#ifndef LIGASE_STRIPS_STRIPPLAN_H
#define LIGASE_STRIPS_STRIPPLAN_H

#include "Strips/Independence.h"
#include "Strips/Outline.h"
#include "Strips/Tail.h"

namespace ligase {

class StripPlan {
public:
  /// Null if the loop must stay as it is, or would gain nothing. `Overwrites` allows for the writes
  /// that are undone.
  static std::unique_ptr<StripPlan> find(const RequestInfo &Info, const OverwriteInfo &Overwrites,
                                         Loop &L, FunctionAnalysisManager &Analyses);

  StripPlan(LoopMemory Memory, FunctionAnalysisManager &Analyses);

  Loop &loop() const { return Memory.L; }
  /// Emits the tests and fills in the members below. Control flow stays as it is.
  void emitTests(Value *MustBeTaped);

  StripOperands Operands;
  Value *IsPostponed = nullptr;
  /// There is one if the loop may be postponed.
  std::optional<Tail> Rest;

private:
  using Range = LoopRanges::Range;

  bool findRangesToTest();
  bool canPostpone() const;
  bool planReplay();
  bool isFlat() const;

  const LoopMemory Memory;
  const LoopInfo &Loops;
  ScalarEvolution &Evolution;
  /// Accesses to different objects that may be the same memory.
  SmallVector<std::pair<Range, Range>, 0> MustBeApart;
  std::optional<IndependenceTest> Independence;
  bool CanReplay = false;
  /// For a replay: the objects that are saved with each strip, and the outputs that are not.
  SmallVector<ObjectId> Saved;
  SmallVector<OwnBytesTest, 0> Rewritten;
};

} // namespace ligase

#endif

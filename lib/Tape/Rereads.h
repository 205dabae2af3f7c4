// Which loads of an inner loop read the same entries on every run?
//
//   for i:  for j:  y[i] += a[i][j] * h[j]
//
// If `h` changes after the outer loop, its entries must be taped, but every run of the inner loop
// would tape the same ones. So the runs can share one array, unless the outer loop writes to `h`.
// When unsure, each run has an array of its own.
#ifndef LIGASE_TAPE_REREADS_H
#define LIGASE_TAPE_REREADS_H

#include "Analysis/RequestInfo.h"
#include "Tape/Plan.h"

namespace ligase {

/// Gives the value of the forward sweep for one of the prepared function.
using PrimalMap = function_ref<Value *(Value *)>;

class RereadInfo {
public:
  RereadInfo(const RequestInfo &Info, Function &Prepared, Function &Forward, PrimalMap PrimalOf,
             FunctionAnalysisManager &Analyses);

  /// The load of the prepared function that `V` is the primal of, if there is one.
  const LoadInst *preparedLoad(const Value &V) const { return PreparedLoads.lookup(&V); }
  /// The nearest loop around `Home` in which `V` loads the same entries again, or null.
  const Loop *loopThatRereads(Value &V, const TapeScope &Home);
  std::optional<SharedArray> sharedArrayFor(Value &V, const TapeScope &Home);

private:
  struct LoopWrites {
    /// Those that may overwrite floats: prepared, and in the forward sweep.
    SmallVector<std::pair<Instruction *, Instruction *>, 0> All;
    /// How many loads have been compared with them.
    unsigned Questions = 0;
  };

  /// The writes of a loop that may reach what a load in it reads.
  struct Conflicts {
    SmallVector<Instruction *> ToTest;
    bool IsAnyAhead = false;
  };

  bool staysAhead(Instruction &Write, LoadInst &Load, const Loop &Around);
  std::optional<Conflicts> conflictsOf(LoadInst &Load, const Loop &Around);
  bool canCopy(const LoadInst &Load, const Loop &Around, const Conflicts &Writes) const;

  const RequestInfo &Info;
  const DominatorTree &Dominators;
  const LoopInfo &Loops;
  ScalarEvolution &Evolution;
  DenseMap<const Value *, LoadInst *> PreparedLoads;
  DenseMap<const Loop *, LoopWrites> WritesOf;
  DenseMap<const Value *, const Loop *> Rereads;
};

} // namespace ligase

#endif

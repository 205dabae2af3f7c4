// Which loads of a loop read entries that have been read before?
//
//   for i:  for j:  y[i] += a[i][j] * h[j]
//   for i:  for j:  v[i][j] = u[i][j] * (u[i - 1][j] + u[i + 1][j] + ...)
//
// If `h` changes after the outer loop, its entries must be taped, but every run of the inner loop
// would tape the same ones. So would each of the neighbours in `u`. They can share one array,
// unless the loops write there. When unsure, each load has an array of its own for each run.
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
  /// Whether `V` could share its entries, and would then take next to no room of its own.
  bool canShare(Value &V, const TapeScope &Home);
  /// The arrays for those of the stored values that can.
  SmallVector<SharedArray, 0> share(ArrayRef<Value *> Stored, const TapeScope &Home);

private:
  struct LoopWrites {
    /// Those that may overwrite floats: prepared, and in the forward sweep.
    SmallVector<std::pair<Instruction *, Instruction *>, 0> All;
    /// How many loads have been compared with them.
    unsigned Questions = 0;
  };

  std::optional<Stream> streamOf(Instruction &I, const Loop &L) const;
  bool staysAhead(Instruction &Write, const Stream &Read, const Loop &Around);
  std::optional<SharedArray> arrayFor(ArrayRef<Stream> Members, const Loop &Around);
  std::optional<RunConditions> whenRun(const Stream &Read, const Loop &Around) const;
  std::optional<SharedArray> arrayForRereads(const Stream &Read);
  std::optional<SharedArray> arrayForNeighbours(ArrayRef<Stream> Members);
  const SmallVector<SharedArray, 0> &candidatesIn(const Loop &L);

  const RequestInfo &Info;
  const DominatorTree &Dominators;
  const LoopInfo &Loops;
  ScalarEvolution &Evolution;
  DenseMap<const Value *, LoadInst *> PreparedLoads;
  DenseMap<const Loop *, LoopWrites> WritesOf;
  /// The arrays that a loop would have if all its streams were stored.
  std::map<const Loop *, SmallVector<SharedArray, 0>> Candidates;
};

} // namespace ligase

#endif

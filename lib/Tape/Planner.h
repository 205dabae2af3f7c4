// Decides which of the values that the reverse sweep uses are taped.
//
// This is the trade between storing and recomputing of Griewank and Walther, "Evaluating
// Derivatives" (2008). What is dear to compute, or gone from memory, is stored. A cheap
// value is computed again if that takes few instructions and stores no more than the value itself
// would.
#ifndef LIGASE_TAPE_PLANNER_H
#define LIGASE_TAPE_PLANNER_H

#include "Tape/Rereads.h"

namespace ligase {

class TapePlanner {
public:
  TapePlanner(const RequestInfo &Info, Function &Prepared, Function &Forward, PrimalMap PrimalOf,
              FunctionAnalysisManager &Analyses);

  /// `Allocation` is one of so many bytes on the tape, which only one scope can want.
  void allowEmbedding(const Value &Allocation, uint64_t Bytes) { Embeddable[&Allocation] = Bytes; }

  /// `Wanted` are values whose home is `Scope`.
  ScopePlan plan(const TapeScope &Scope, ArrayRef<Value *> Wanted);
  /// Adds a reason to each value that is stored.
  void explain(ScopePlan &Plan);

  /// Whether a value only leads to the tape's own data, which is not the user's concern.
  bool isBookkeeping(const Instruction &I) const;

private:
  /// How a value can be had again, and from which others.
  struct Recipe {
    TapeDecision Decision;
    SmallVector<Value *, 3> Operands;
  };

  const Instruction *writeOver(const LoadInst &Load);
  std::optional<Recipe> recipeFor(Value &V, const TapeScope &Home);
  bool isWorthRecomputing(Value &V, const ScopePlan &Plan);
  void decide(Value &V, ScopePlan &Plan);
  std::string whyStored(Instruction &Stored, const TapeScope &Home);

  const RequestInfo &Info;
  const Function &Prepared;
  const LoopInfo &Loops;
  ScalarEvolution &Evolution;
  RereadInfo Rereads;
  DenseMap<const Value *, uint64_t> Embeddable;
  /// By prepared load: a later write that may change what it read, or null.
  DenseMap<const LoadInst *, const Instruction *> Overwriters;
};

} // namespace ligase

#endif

// Gives the reverse sweep the values of the forward sweep.
//
// The reverse sweep is first built as if it could name those values directly. What
// it names is then what it needs, and each is recomputed, reloaded or taped.
//
// The tape has a record for each scope: a call's frame, or one iteration of a loop.
// A loop whose trip count is known on entry takes one block, with an array for each
// value, so that both sweeps can vectorise. Any other links a record per iteration.
// The address of either is a value of the scope around it.
//
//   frame [ a | p ]                      frame [ a | last ]
//               |                                     |
//               [ x0 x1 x2 | y0 y1 y2 ]      [ 0 | x y ] <- [ prev | x y ]
#ifndef LIGASE_EMIT_TAPE_H
#define LIGASE_EMIT_TAPE_H

#include "Emit/Sweep.h"

#include <deque>

namespace llvm {
class DominatorTree;
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace ligase {

class Tape {
public:
  /// `Live` holds the blocks of the forward sweep that can return.
  Tape(Sweep &S, const DenseSet<const BasicBlock *> &Live);

  /// A new block of the reverse sweep, which belongs to an iteration of `L`, or with
  /// null to the whole call. Loops are those of the forward sweep.
  BasicBlock *createBlock(const Loop *L);

  const Loop *loopOf(const BasicBlock &Block) const { return ScopeOfBlock.lookup(&Block)->L; }

  /// Ends `B`'s block by going to the last iteration of `L`, and then on to `Next`.
  void enterLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Next);
  /// Ends `B`'s block by going back one iteration to `Again`, or after the first to `Done`.
  void repeatLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Again, BasicBlock *Done);

  /// Plans and builds the tape, and returns the size of the frame.
  uint64_t resolve();

  DominatorTree &Dominators;
  LoopInfo &Loops;

private:
  struct Slot {
    Value *Saved;
    Type *Ty;
    uint64_t Offset = 0;
    MDNode *Tag = nullptr;
  };

  struct Scope {
    const Loop *L = nullptr;
    // In the forward sweep: the iteration, the last one if known on entry, and the record.
    PHINode *Counter = nullptr;
    Value *Last = nullptr, *Base = nullptr;
    // In the reverse sweep: variables for the iteration, and for a linked record.
    AllocaInst *Iteration = nullptr, *Record = nullptr;
    SmallVector<BasicBlock *, 1> Entries;
    BasicBlock *Step = nullptr;

    SetVector<Value *> Wanted;
    DenseSet<const Value *> Recomputed;
    MapVector<Value *, Slot> Slots;
    uint64_t Bytes = 0;
  };

  Scope &scopeOf(const Loop *L);
  Value *lastIteration(const Loop &L);
  /// The innermost scope around both the definition of `V` and `From`.
  Scope &homeOf(const Value &V, const Scope &From);
  bool isForward(const Value *V) const;
  void want(Value *V, const Scope &From);

  /// The values from which `V` can be computed again within `Home`, if it can.
  std::optional<SmallVector<Value *, 3>> recipeFor(Value &V, Scope &Home);
  bool isWorthRecomputing(Value &V, Scope &Home);
  void decide(Scope &Home, Value &V);
  void plan(Scope &Each);
  void allocateRecords(Scope &Each);
  void storeSlots(Scope &Each);
  Value *addressOf(IRBuilderBase &B, const Scope &Each, const Slot &Entry,
                   function_ref<Value *(Value *)> Get);
  void tag(Instruction &Access, const Slot &Entry) const;

  using Cache = DenseMap<std::pair<const Value *, const Scope *>, Value *>;
  Value *materialize(IRBuilderBase &B, Value *V, const Scope &From, Cache &Made);
  Value *recompute(IRBuilderBase &B, Instruction &I, Scope &Home, Cache &Made);

  Sweep &S;
  const DenseSet<const BasicBlock *> &Live;
  Function &Forward, &Reverse;
  ScalarEvolution &Evolution;
  std::deque<Scope> Scopes;
  DenseMap<const Loop *, Scope *> ScopeOfLoop;
  DenseMap<const BasicBlock *, Scope *> ScopeOfBlock;
  /// For a variable that grows by the same amount in each iteration: that amount.
  DenseMap<const Value *, Value *> Steps;
};

} // namespace ligase

#endif

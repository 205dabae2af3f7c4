// Gives the reverse sweep the values of the forward sweep.
//
// The reverse sweep is first built as if it could use those values directly. What it uses is then
// exactly what the planner is asked for, so the plan cannot disagree with the code. Scopes are
// planned from the inside out, since the address of a scope's records is a value of the scope
// around it.
//
// A loop whose trip count is known on entry takes one block, with an array for each value, so that
// both sweeps can vectorise. Any other loop, and a branch, links its records. A small frame is part
// of its caller's record.
//
//   frame [ a | p ]                      frame [ a | last ]
//               |                                     |
//               [ x0 x1 x2 | y0 y1 y2 ]      [ 0 | x y ] <- [ prev | x y ]
#ifndef LIGASE_EMIT_TAPEBUILDER_H
#define LIGASE_EMIT_TAPEBUILDER_H

#include "Emit/SharedArrays.h"
#include "Emit/Varying.h"
#include "Tape/Planner.h"

namespace ligase {

class TapeBuilder {
public:
  explicit TapeBuilder(ForwardSweep &S);

  /// A new block of the reverse sweep, which belongs to an iteration of `L`, or with
  /// null to the whole call. Loops are those of the forward sweep.
  BasicBlock *createBlock(const Loop *L) { return createBlock(Scopes.of(L)); }
  /// One for the adjoint of a block of the forward sweep.
  BasicBlock *createBlockFor(const BasicBlock &Block) { return createBlock(Scopes.at(Block)); }
  /// One that belongs where `Other`, a block of the reverse sweep, does.
  BasicBlock *createBlockLike(const BasicBlock &Other) {
    return createBlock(*ScopeOfBlock.lookup(&Other));
  }

  bool isInLoop(const BasicBlock &OfReverse) const { return ScopeOfBlock.lookup(&OfReverse)->L; }

  /// Ends `B`'s block by going to the last iteration of `L`, and then on to `Next`.
  void enterLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Next);
  /// Ends `B`'s block by going back one iteration to `Again`, or after the first to `Done`.
  void repeatLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Again, BasicBlock *Done);

  /// Whether `Block` starts a branch with records of its own. The reverse sweep must
  /// visit it as often as it ran, and call `leaveBranch` after its adjoint.
  bool startsBranch(const BasicBlock &Block) const { return Scopes.at(Block).Head == &Block; }
  void leaveBranch(IRBuilderBase &B, const BasicBlock &Head);

  /// Notes that the adjoints of the iterations of `L` may run in any order.
  void allowAnyOrder(const Loop &L);
  /// Has them run in the order of the forward sweep, and returns whether they can.
  bool ascend(const Loop &L);

  /// Plans and builds the tape, and returns the size of the frame. The plan is printed to `Plans`,
  /// unless that is null.
  uint64_t resolve(raw_ostream *Plans);

private:
  /// Where a value is kept: at an offset in the record, or else in an array of its own.
  struct Slot {
    Type *Ty;
    /// A varying value has one for each gang.
    unsigned Copies = 1;
    uint64_t Offset = 0;
    MDNode *Tag = nullptr;
    TapeArray Array = {};
  };

  /// What has been built for one scope.
  struct Records {
    /// In the forward sweep: the record, or the block of all records.
    Value *Base = nullptr;
    // In the reverse sweep: variables for the iteration, and for a linked record.
    AllocaInst *Iteration = nullptr, *Record = nullptr;
    /// The reverse sweep visits the iterations in the order of the forward one.
    bool Ascends = false;
    /// Its blocks that enter the loop, and the one that goes on to the record before.
    SmallVector<BasicBlock *, 1> Entries;
    BasicBlock *Back = nullptr;

    SetVector<Value *> Wanted;
    MapVector<Value *, Slot> Slots;
    uint64_t Bytes = 0;
  };

  Records &recordsOf(const TapeScope &Scope) { return Built[Scope.Number]; }
  BasicBlock *createBlock(const TapeScope &In);
  const SCEV *lastIteration(const Loop &L) const;
  bool isForward(const Value *V) const;
  void want(Value *V, const TapeScope &From);

  void takeOn(const ScopePlan &Decided);
  void layOut(const TapeScope &Scope);
  void separateArrays(const TapeScope &Scope);
  void allocateRecords(const TapeScope &Scope);
  void allocateFrame(const TapeScope &Scope);
  void linkIterations(const TapeScope &Scope);
  void linkBranches(const TapeScope &Scope);
  void followLinks(Records &Each);
  CallInst *allocate(IRBuilderBase &B, Value *Bytes);
  void storeSlots(const TapeScope &Scope);
  Value *addressOf(IRBuilderBase &B, const TapeScope &Scope, const Slot &Entry,
                   function_ref<Value *(Value *)> Get);
  void tag(Instruction &Access, MDNode *Kind = nullptr) const;

  using Cache = DenseMap<std::pair<const Value *, const TapeScope *>, Value *>;
  BasicBlock *soleEntryBetween(const TapeScope &Outer, const TapeScope &Inner);
  Value *materialize(IRBuilderBase &B, Value *V, const TapeScope &From, Cache &Made);
  Value *recompute(IRBuilderBase &B, Instruction &I, const TapeScope &Home, Cache &Made);

  ForwardSweep &S;
  Function &Forward, &Reverse;
  const DominatorTree &Dominators;
  const LoopInfo &Loops;
  ScalarEvolution &Evolution;
  /// The blocks of the forward sweep that can return.
  const DenseSet<const BasicBlock *> Live;
  TapeScopes Scopes;
  TapePlanner Planner;
  TapePlan Plan;
  /// By the number of the scope.
  SmallVector<Records, 0> Built;
  /// For every block of the reverse sweep.
  DenseMap<const BasicBlock *, const TapeScope *> ScopeOfBlock;
  /// For an induction variable, as a value from before its loop.
  DenseMap<const Value *, Value *> Strides;
  std::map<const BasicBlock *, Cache> MadeOnEntry;
  VaryingValues Varying;
  unsigned Tags = 0;
};

} // namespace ligase

#endif

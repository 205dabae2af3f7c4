// Gives the reverse sweep the values of the forward sweep.
//
// The reverse sweep is first built as if it could name those values directly. What
// it names is then what it needs, and each is recomputed, reloaded or taped.
//
// The tape has a record for each scope: a call's frame, one iteration of a loop, or
// one run of a branch of a loop that makes calls. A loop whose trip count is known on
// entry takes one block, with an array for each value, so that both sweeps can
// vectorise. Any other, and a branch, links its records. The address of either is a
// value of the scope around it. A small frame is part of its caller's record.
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
  BasicBlock *createBlock(const Loop *L) { return createBlock(scopeOf(L)); }
  /// One for the adjoint of a block of the forward sweep.
  BasicBlock *createBlockFor(const BasicBlock &Block) { return createBlock(scopeAt(Block)); }
  /// One that belongs where `Other`, a block of the reverse sweep, does.
  BasicBlock *createBlockLike(const BasicBlock &Other) {
    return createBlock(*ScopeOfBlock.lookup(&Other));
  }

  const Loop *loopOf(const BasicBlock &Block) const { return ScopeOfBlock.lookup(&Block)->L; }

  /// Ends `B`'s block by going to the last iteration of `L`, and then on to `Next`.
  void enterLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Next);
  /// Ends `B`'s block by going back one iteration to `Again`, or after the first to `Done`.
  void repeatLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Again, BasicBlock *Done);

  /// Whether `Block` starts a branch with records of its own. The reverse sweep must
  /// visit it as often as it ran, and call `leaveBranch` after its adjoint.
  bool startsBranch(const BasicBlock &Block) { return scopeAt(Block).Head == &Block; }
  void leaveBranch(IRBuilderBase &B, const BasicBlock &Head);

  /// Notes that the adjoints of the iterations of `L` may run in any order.
  void allowAnyOrder(const Loop &L);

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
    /// `Saved` is an allocation, and the slot takes its place.
    bool IsEmbedded = false;
    /// If it is in a window and not in the record: its first address, and its step.
    Value *Array = nullptr, *Stride = nullptr;
    /// The array is filled before the loop.
    bool IsCopied = false;
  };

  struct Scope {
    const Loop *L = nullptr;
    Scope *Parent = nullptr;
    /// The first block, if this is a branch of `L`.
    BasicBlock *Head = nullptr;
    // In the forward sweep: the iteration, the last one if known on entry, and the record.
    PHINode *Counter = nullptr;
    Value *Last = nullptr, *Base = nullptr;
    // In the reverse sweep: variables for the iteration, and for a linked record.
    AllocaInst *Iteration = nullptr, *Record = nullptr;
    /// The reverse sweep visits the iterations in the order of the forward one.
    bool Ascends = false;
    SmallVector<BasicBlock *, 1> Entries;
    BasicBlock *Step = nullptr;

    /// The prepared instructions of a loop that may overwrite floats.
    SmallVector<Instruction *, 0> Writes;
    /// How many loads have been compared with them.
    unsigned Questions = 0;
    SetVector<Value *> Wanted;
    DenseSet<const Value *> Recomputed;
    MapVector<Value *, Slot> Slots;
    uint64_t Bytes = 0;
  };

  Scope &scopeOf(const Loop *L) { return *ScopeOfLoop.lookup(L); }
  Scope &scopeAt(const BasicBlock &Block);
  BasicBlock *createBlock(Scope &In);
  void findBranches(Scope &Of, const DenseSet<const BasicBlock *> &Calling);
  Value *lastIteration(const Loop &L);
  /// The innermost scope around both the definition of `V` and `From`.
  Scope &homeOf(const Value &V, Scope &From);
  bool isForward(const Value *V) const;
  void want(Value *V, Scope &From);

  /// The values from which `V` can be computed again within `Home`, if it can.
  std::optional<SmallVector<Value *, 3>> recipeFor(Value &V, Scope &Home);
  bool isWorthRecomputing(Value &V, Scope &Home);
  void decide(Scope &Home, Value &V);
  void plan(Scope &Each);
  void layOut(Scope &Each);
  void separateArrays(Scope &Each);
  void allocateRecords(Scope &Each);
  void allocateFrame(Scope &Whole);
  void linkIterations(Scope &Each);
  void linkBranches(Scope &Each);
  void followLinks(Scope &Each);
  CallInst *allocate(IRBuilderBase &B, Value *Bytes);
  void storeSlots(Scope &Each);
  Value *addressOf(IRBuilderBase &B, const Scope &Each, const Slot &Entry,
                   function_ref<Value *(Value *)> Get);
  void tag(Instruction &Access, MDNode *Kind = nullptr) const;

  // Remarks, in TapeRemarks.cpp.

  void explain(Scope &Each);
  std::string howOften(const Scope &Each, const Slot &Entry) const;
  std::string whyTaped(Instruction &Saved, Scope &Home);

  // Windows, in TapeWindows.cpp.

  /// The writes of a loop that may reach what a load in it reads.
  struct Rivals {
    SmallVector<Instruction *> ToTest;
    bool IsAnyAhead = false;
  };

  void indexAccesses();
  bool staysAhead(Instruction &Write, LoadInst &Load, const Loop &Around);
  std::optional<Rivals> rivalsOf(LoadInst &Load, const Loop &Around);
  const Loop *loopThatRereads(Value &V, const Scope &Home);
  bool canCopy(const LoadInst &Load, const Loop &Around, const Rivals &Writes) const;
  void openWindow(Scope &Home, Slot &Entry, const Loop &Around);

  using Cache = DenseMap<std::pair<const Value *, const Scope *>, Value *>;
  Value *materialize(IRBuilderBase &B, Value *V, Scope &From, Cache &Made);
  Value *recompute(IRBuilderBase &B, Instruction &I, Scope &Home, Cache &Made);

  Sweep &S;
  const DenseSet<const BasicBlock *> &Live;
  Function &Forward, &Reverse;
  ScalarEvolution &Evolution;
  /// Each after its parent.
  std::deque<Scope> Scopes;
  DenseMap<const Loop *, Scope *> ScopeOfLoop;
  /// For every block of the reverse sweep, and those of the forward one in a branch.
  DenseMap<const BasicBlock *, Scope *> ScopeOfBlock;
  /// Small allocations of a fixed size, which only one scope can want.
  DenseMap<const Value *, uint64_t> Embeddable;
  DenseMap<const Value *, LoadInst *> PreparedLoads;
  DenseMap<const Value *, const Loop *> Rereads;
  unsigned Tags = 0;
  /// For a variable that grows by the same amount in each iteration: that amount.
  DenseMap<const Value *, Value *> Steps;
};

} // namespace ligase

#endif

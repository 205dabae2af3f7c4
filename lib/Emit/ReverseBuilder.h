// The reverse sweep of one function: each block's adjoint, and the control flow
// that visits the blocks of the forward sweep backwards.
#ifndef LIGASE_EMIT_REVERSEBUILDER_H
#define LIGASE_EMIT_REVERSEBUILDER_H

#include "Emit/Accumulators.h"

namespace ligase {

class ReverseBuilder {
public:
  explicit ReverseBuilder(Sweep &S);

  void build();

private:
  /// The adjoint of one block of the forward sweep.
  struct Reversed {
    BasicBlock *Prepared = nullptr, *Block = nullptr;
    /// The active phis of the prepared block, and their adjoints by lane.
    SmallVector<std::pair<PHINode *, SmallVector<Value *, 1>>, 0> Phis;
    bool HasWork = false, IsReached = false;
  };

  // Adjoints of values and instructions, in ReverseBuilder.cpp.

  bool hasAdjoint(const Value &V) const;
  /// A prepared value and a lane.
  using Adjoint = std::pair<Value *, unsigned>;

  AllocaInst *variableOf(Adjoint Of);
  void initializeVariables();
  void promoteVariables();
  Value *add(const Value &Of, Value *X, Value *Y);
  void give(Value *V, Value *Share);
  Value *take(Value &V);
  void flush();
  void buildBlock(Reversed &Into);
  void buildInstruction(Instruction &I);
  void buildAllocation(Instruction &I);
  void buildLoad(LoadInst &Load);
  void buildStore(StoreInst &Store);
  void buildAtomicSum(AtomicRMWInst &Sum);
  Value *withOwn(const Value &Of, Value *Seed, Value *Own, Value *HasShadow);
  void buildCall(CallBase &Call, const DerivedFunction &Callee);
  void buildExit();

  // Control flow, in ReverseFlow.cpp. Blocks are those of the forward sweep.

  void connectBlocks(BasicBlock &Last);
  void connect(BasicBlock &Block);
  void jumpBack(BasicBlock &From, BasicBlock *To);
  BasicBlock *edgeBack(BasicBlock &From, BasicBlock &To);
  bool isIdleSince(BasicBlock &Block, const BasicBlock &Dominator) const;
  BasicBlock *retrace(MutableArrayRef<BasicBlock *> Sources, BasicBlock &Block);
  void choosePredecessor(BasicBlock &Block);

  Sweep &S;
  const ActivityInfo &Activity;
  DenseSet<const BasicBlock *> Live;
  std::optional<Tape> Saved;
  IRBuilder<> B;
  std::optional<Accumulators> Sums;
  DenseMap<const BasicBlock *, Reversed> Blocks;
  DenseSet<const Loop *> BusyLoops;
  SmallVector<BasicBlock *> Unconnected;

  /// Adjoints that cross blocks live in variables until the sweep is complete.
  MapVector<Adjoint, AllocaInst *> Variables;
  /// What the current block has added to each adjoint.
  MapVector<Adjoint, Value *> Pending;
  /// The prepared instruction that is being reversed.
  Instruction *Current = nullptr;
};

} // namespace ligase

#endif

// Which memory does a stretch of a function read and write, with all that it calls?
//
// A free is no access, since it can wait. When unsure, the stretch touches all that has escaped.
#ifndef LIGASE_ANALYSIS_TOUCHES_H
#define LIGASE_ANALYSIS_TOUCHES_H

#include "Analysis/PointsTo.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace ligase {

/// What one instruction does through one operand. A call that reads and writes there has two.
struct Touch {
  Instruction *By;
  Value *Address;
  bool Writes;
  SmallVector<ObjectId, 2> Objects;
};

class Touches {
public:
  static Touches of(const PreparedProgram &P, const PointsToInfo &PointsTo,
                    ArrayRef<BasicBlock *> Blocks);
  /// Of all in the same function that may run after `L` has ended, or after `I`.
  static Touches after(const PreparedProgram &P, const PointsToInfo &PointsTo, const Loop &L);
  static Touches after(const PreparedProgram &P, const PointsToInfo &PointsTo, Instruction &I);

  /// Whether a write by one of the two may change what the other finds.
  bool mayConflict(const Touch &One, const Touch &Other) const;
  /// Whether code that is out of sight, or another thread, may access `Id` meanwhile.
  bool isExposed(ObjectId Id) const;

  /// Those of the stretch itself, and of each function that it reaches.
  SmallVector<Instruction *, 0> Instructions;
  SmallVector<Touch, 0> All;
  /// It calls code that is out of sight, or lets other threads see what it has done.
  bool IsOpen = false;

private:
  Touches(const PreparedProgram &P, const PointsToInfo &PointsTo) : P(P), PointsTo(PointsTo) {}

  void add(Instruction &I);
  void add(Instruction &I, Value &Address, bool Writes);
  void addFrom(ArrayRef<BasicBlock *> Starts);

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  SmallPtrSet<const Function *, 8> Reached;
};

} // namespace ligase

#endif

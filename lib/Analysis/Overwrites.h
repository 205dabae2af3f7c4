// Does the memory that an instruction reads still hold the same value when the
// forward sweep ends?
//
// If so, the reverse sweep reads it again and nothing is taped. Memory is divided
// into regions that cannot overlap, and each function knows the last place where it
// writes each region and what is written after it returns. When unsure, the
// answer is that the value is overwritten. A free does not count: it can wait.
//
// Within one variable or allocation, the types that are seen at a place tell whether a write there
// can change floats. Between objects that may be the same memory nothing does, so any write can,
// unless one of them is exclusive. A write that the reverse sweep undoes does not count against a
// reader whose adjoint runs after that.
#ifndef LIGASE_ANALYSIS_OVERWRITES_H
#define LIGASE_ANALYSIS_OVERWRITES_H

#include "Analysis/Types.h"

#include "llvm/ADT/BitVector.h"

namespace ligase {

/// When the reverse sweep undoes a write. A reader that counts one kind counts the later ones too.
enum class Undone : uint8_t { Always, IfWatched, Never };

Undone whenUndone(const Instruction &Write);

class OverwriteInfo {
public:
  OverwriteInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const TypeInfo &Types);

  /// A write that may change what is at `Address` after `Reader` has run, or null.
  const Instruction *laterWrite(const Instruction &Reader, const Value &Address, bool IsReal,
                                Undone Counts = Undone::Always) const;
  /// The same for what a load reads.
  const Instruction *laterWrite(const LoadInst &Load) const;
  /// The same for any change after `F` has returned.
  const Instruction *writeAfter(const Function &F, const Value &Address) const;
  /// Whether `Id` is the caller's, who may change or free it between the halves of split mode.
  bool isLeftToCaller(ObjectId Id) const { return IsLeftToCaller[Id]; }
  /// Whether `I`, or anything that it calls, may change the floats at `Address`.
  bool mayWrite(const Instruction &I, const Value &Address) const;

private:
  /// A region, whether floats are written there or anything else, and when that is undone.
  using Key = unsigned;
  /// A write for each key that has one.
  using Writes = SmallDenseMap<Key, const Instruction *, 8>;

  /// A rank in an order that execution follows, shared by a whole cycle of blocks.
  struct Position {
    unsigned Rank;
    bool Repeats;

    bool precedes(Position Write) const { return Rank < Write.Rank + Repeats; }
  };

  struct LastWrite {
    Position At;
    const Instruction *By;
  };

  struct Summary {
    SmallDenseMap<Key, LastWrite, 8> Last;
    Writes AfterReturn;
  };

  void assignRegions();
  void findLeftToCaller();
  const Instruction *writeBetweenHalves(const Value &Address) const;
  void number(Function &F);
  bool summarize(const Function &F);
  bool passDown(const Function &F);
  void collectWrites(const Instruction &I, Writes &Found) const;
  void collectWrites(const CallBase &Call, Writes &Found) const;
  /// `Kinds` are those of the numbers that may be overwritten within the object itself.
  void collectWrite(const Instruction &I, ObjectId Id, unsigned Kinds, Writes &Found,
                    bool IsLibraryState = false) const;

  /// The first write that `WriteOf` gives for a key that `Address` may lead to.
  const Instruction *findWrite(const Value &Address, bool IsReal, Undone Counts,
                               function_ref<const Instruction *(Key)> WriteOf) const;

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const TypeInfo &Types;
  /// The region of each object that is known to be a single variable or allocation.
  SmallVector<std::optional<unsigned>> Identity;
  BitVector IsLeftToCaller;
  DenseMap<const Instruction *, Position> Positions;
  DenseMap<const Function *, Summary> Summaries;
};

} // namespace ligase

#endif

// Symbolic values and memory, in which two computations are equal if they are the same object.
//
// A symbol is a constant or an instruction of a scratch function, so that LLVM can simplify it. It
// does so as if no number were infinite or a NaN, and zero had no sign. A null symbol stands for a
// value that is known to be undefined, or to have an infinite slope. Vectors are computed, loaded
// and stored by their lanes, since one side may have vectors where the other has scalars.
#ifndef LIGASE_SHORTCUTS_ALGEBRA_H
#define LIGASE_SHORTCUTS_ALGEBRA_H

#include "Library/MathFunctions.h"

#include "llvm/Analysis/SimplifyQuery.h"

#include <map>
#include <set>

namespace ligase {

/// What one load or store accesses.
struct Cell {
  auto operator<=>(const Cell &) const = default;

  Value *Base = nullptr;
  int64_t Offset = 0;
  Type *Holds = nullptr;
};

/// All of memory: as it was `Before`, but with `Stored` in one cell. Without those it is unknown,
/// and `Stored` only tells it from others.
struct MemoryState {
  auto operator<=>(const MemoryState &) const = default;

  const MemoryState *Before;
  Cell At;
  Value *Stored;
};

class Algebra {
public:
  Algebra(Module &M, const TargetLibraryInfo &Library);
  Algebra(const Algebra &) = delete;
  Algebra &operator=(const Algebra &) = delete;
  ~Algebra() { Scratch.eraseFromParent(); }

  /// Whether `compute` can take `I`, which then depends on its operands alone.
  static bool isPure(const Instruction &I);
  bool areEqual(Value *X, Value *Y);

  /// A symbol of which nothing is known, but that it stands for `V`.
  Value *unknown(const Value &V) { return atom({&V}, V.getType()); }
  /// What `I` gives for these symbols of its operands.
  Value *compute(const Instruction &I, ArrayRef<Value *> Operands);
  /// A scalar is the same in every lane.
  Value *extract(Value *Vector, unsigned Lane);

  /// From now on the two are one symbol. Those that were computed before do not change.
  void equate(Value *X, Value *Y);
  /// Makes what is unknown in a cell the symbol `Held`.
  void define(const MemoryState *In, Cell At, Value *Held);

  Cell cellAt(Value *Address, Type *Holds) const;
  /// Memory as the instruction or the block `Cause` leaves it.
  const MemoryState *unknownMemory(Value &Cause) { return intern({nullptr, {}, &Cause}); }
  Value *load(const MemoryState *From, Cell At);
  const MemoryState *store(const MemoryState *Into, Cell At, Value *Stored);

private:
  using Key = std::vector<const void *>;

  Value *atom(const Key &Name, Type *Ty);
  Value *representative(Value *Symbol) const;
  void replace(Value *Old, Value *New);
  Value *intern(Instruction *New);
  const MemoryState *intern(const MemoryState &New) { return &*Memories.insert(New).first; }
  Constant *createIndex(int64_t Index) const;
  Value *pack(Type *Vector, function_ref<Value *(unsigned)> LaneAt);
  Value *computeWhole(const Instruction &I, ArrayRef<Value *> Operands, Type *Result);
  Value *negate(Value *X);
  Value *arithmetic(Instruction::BinaryOps Operation, Value *X, Value *Y);
  Value *call(StringRef Name, ArrayRef<Value *> Operands, Type *Result);
  Value *power(Value *Base, Value *Exponent);
  Value *callMath(const CallBase &Call, const MathFunction &Rule, ArrayRef<Value *> Operands,
                  Type *Result);
  bool areApart(Cell X, Cell Y) const;
  SmallVector<Cell> lanesOf(Cell Whole) const;

  Function &Scratch;
  const SimplifyQuery Query;
  std::map<Key, Value *> Atoms;
  std::map<Key, SmallVector<Instruction *, 1>> ByOperands;
  std::set<MemoryState> Memories;
  DenseMap<const Value *, Value *> Equated;
};

} // namespace ligase

#endif

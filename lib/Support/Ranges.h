// Which bytes does an access touch during one run of a loop around it?
//
// The answer is a pair of addresses that can be computed before the loop. It covers
// every iteration, also those that skip the access. When unsure there is no answer.
#ifndef LIGASE_SUPPORT_RANGES_H
#define LIGASE_SUPPORT_RANGES_H

#include "Support/LLVM.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ligase {

class LoopRanges {
public:
  /// The bytes from `Base + Begin` up to `Base + End`.
  struct Range {
    const SCEV *Base, *Begin, *End;
    /// Some iteration is at each end.
    bool IsTight = false;
  };

  LoopRanges(ScalarEvolution &Evolution, const Loop &L);

  /// For a load, a store, an atomic update, or the destination of a move or a fill.
  std::optional<Range> of(Instruction &Access);
  /// The same for the operand `Address`, which may also be the source of a move.
  std::optional<Range> through(Instruction &Access, Value &Address);
  /// For so many bytes at a pointer. Such a range is never said to be tight.
  std::optional<Range> of(Value &Pointer, const SCEV *Bytes);
  /// The least that covers two with one base.
  Range hull(const Range &A, const Range &B) const;
  /// A bound on an integer of 64 bits over the whole loop, or null.
  const SCEV *bound(const SCEV *Of, bool IsUpper);

  /// Whether two ranges share no byte, if that is known at compile time.
  std::optional<bool> areApart(const Range &A, const Range &B);

  // These emit code in the loop's preheader.

  Value *emitApart(const Range &A, const Range &B);
  Value *emitBegin(const Range &Of) { return emit(Evolution.getAddExpr(Of.Base, Of.Begin)); }
  Value *emitEnd(const Range &Of) { return emit(Evolution.getAddExpr(Of.Base, Of.End)); }
  Value *emit(const SCEV *Invariant) { return Expander.expandCodeFor(Invariant, nullptr, Before); }

private:
  ScalarEvolution &Evolution;
  const Loop &L;
  Instruction *Before;
  SCEVExpander Expander;
  std::optional<ScalarEvolution::LoopGuards> Guards;
  /// The access whose range is being found, and whether a bound may lie beyond it.
  const Instruction *Bounded = nullptr;
  bool IsLoose = false;
};

/// For any of those accesses, as an integer of 64 bits.
const SCEV *bytesAccessedBy(Instruction &Access, ScalarEvolution &Evolution);

/// The bytes by which an address grows in each iteration of `L`, if that is a constant.
std::optional<int64_t> strideOf(const SCEV *Address, const Loop &L, ScalarEvolution &Evolution);
/// By how many iterations such an address is ahead of `Other`, or behind it, if by a few.
std::optional<int64_t> leadOf(const SCEV *Address, const SCEV *Other, const Loop &L,
                              ScalarEvolution &Evolution);

/// The bytes that a load, a store or an atomic update touches, as values that are there at
/// `Before`.
struct HoistedRange {
  Instruction *Before;
  Value *Begin, *Bytes;
};

/// An access in every iteration of some loops, or in none, has one range before the outermost of
/// them. That has no bytes in the second case.
HoistedRange hoistRange(Instruction &Access, ScalarEvolution &Evolution, const LoopInfo &Loops,
                        const DominatorTree &Dominators);

} // namespace ligase

#endif

// The state that all the derivative functions of one request share.
//
// In forward mode a function becomes one that also computes tangents. In reverse
// mode it becomes two: a forward sweep, which fills a frame on the tape, and a
// reverse sweep, which reads it.
//
//   tangent(context,        arguments, shadows, tangents) -> result, shadow, tangent
//   forward(context, frame, arguments, shadows)           -> result, shadow
//   reverse(context, frame, arguments, shadows, seed)     -> adjoints of arguments
//
// Only the arguments and results that have a shadow or are active get the extras.
#ifndef LIGASE_EMIT_DERIVATION_H
#define LIGASE_EMIT_DERIVATION_H

#include "Emit/Report.h"
#include "Emit/ShadowGroups.h"

#include "llvm/ADT/BitVector.h"

namespace ligase {

struct DerivedFunction {
  Function *Forward = nullptr, *Reverse = nullptr;
  /// Positions among the arguments of the prepared function.
  SmallVector<unsigned> Shadowed, Active;
  bool ReturnsShadow = false, IsResultActive = false;
  /// Known once the reverse sweep is built, or fixed by a recursive call before then.
  std::optional<uint64_t> FrameBytes;
  bool IsBuilt = false;
};

/// What the parts of a value that a forward sweep returns are.
struct ReturnedParts {
  Value *Primal = nullptr, *Shadow = nullptr, *Tangent = nullptr;

  static ReturnedParts unpack(IRBuilderBase &B, Value *Returned, const DerivedFunction &Callee,
                              Mode Direction);
};

struct Derivation {
  Derivation(const Findings &Known, Runtime &Support, FunctionAnalysisManager &Analyses);

  /// Builds the derivative of every function that takes part.
  void build();

  bool isReverse() const { return Known.P.Asked.Direction == Mode::Reverse; }
  DerivedFunction &derived(const Function &Prepared) { return Functions.find(&Prepared)->second; }

  /// Notes that the reverse sweep reads the memory at `Address`, which must outlive it.
  void readInReverse(const Value &Address);
  bool isReadInReverse(const Value &Address) const;

  /// A function of one pointer that frees it as `Free` does.
  Function *releaserFor(const CallBase &Free);

  const Findings &Known;
  Runtime &Support;
  FunctionAnalysisManager &Analyses;
  Report Told;
  ShadowGroups Groups;
  MapVector<const Function *, DerivedFunction> Functions;

  /// A stack slot or a free: prepared, and in a forward sweep.
  struct Lifetime {
    const Value *Address;
    Instruction *InSweep;
  };
  SmallVector<Lifetime> Lifetimes;
  /// The shadows of the current function's stack slots that later calls can use again.
  SmallVector<Instruction *> SpareOnReturn;
  /// The program asks how large its blocks really are, so their shadows must match.
  bool UsesUsableSize = false;

private:
  void declare(Function &Prepared);
  void extendLifetimes();

  BitVector ReadInReverse;
  bool IsEscapedRead = false;
};

/// The size of a stack slot.
Value *bytesOf(IRBuilderBase &B, AllocaInst &Slot);

} // namespace ligase

#endif

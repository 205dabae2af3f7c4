// How the reverse sweep gets each value of the forward sweep that it uses.
//
// The planner makes this and changes no code. The builder follows it and decides nothing.
// `print<ligase-tape>` shows it.
#ifndef LIGASE_TAPE_PLAN_H
#define LIGASE_TAPE_PLAN_H

#include "Support/Ranges.h"
#include "Support/RunConditions.h"
#include "Tape/Scopes.h"

namespace ligase {

/// A load at evenly spaced addresses.
struct Stream {
  LoadInst *Read;
  const SCEVAddRecExpr *Address;
};

/// An array for streams that read the same entries many times, which holds each entry once.
struct SharedArray {
  SmallVector<Stream, 1> Members;
  /// The loop before which it is allocated, and all that the members read in that.
  const Loop *Around;
  LoopRanges::Range Entries;
  /// The writes of that loop whose ranges must be found apart from the entries at run time.
  SmallVector<Instruction *> WritesToTest;
  /// On what the inner loop runs, if that is known. Of two versions of a loop, one needs no array.
  std::optional<RunConditions> Runs;
  /// The entries are copied before the loop rather than stored as they are read.
  bool Copies = false;
};

struct TapeDecision {
  enum class Kind : uint8_t {
    /// The reverse sweep repeats the instruction.
    Recompute,
    /// The same for a load, whose memory stays as it is.
    Reload,
    /// The value grows by the same amount in each iteration, and follows from the counter.
    Induction,
    Store,
    /// The value is a small allocation on the tape, and becomes a part of the scope's record.
    Embed,
  };

  bool takesRoom() const { return Is == Kind::Store || Is == Kind::Embed; }

  Kind Is;
  /// For `Reload`: the address in the prepared function.
  const Value *Address = nullptr;
  /// For `Induction`.
  const SCEV *Stride = nullptr;
  /// For `Store` and `Embed`: the type of the room.
  Type *Room = nullptr;
  /// Why it is stored, if the planner was asked to say.
  std::string Reason = {};
};

struct ScopePlan {
  /// The array that a stored value is a member of, or null.
  const SharedArray *arrayOf(const Value &V) const;

  const TapeScope *Scope = nullptr;
  MapVector<Value *, TapeDecision> Decisions;
  /// What its recomputed values use from the scopes around it.
  SmallVector<Value *> Imports;
  SmallVector<SharedArray, 0> Shared;
};

struct TapePlan {
  const TapeDecision &decisionOn(Value &V, const TapeScope &Home) const;
  void print(raw_ostream &OS, const Function &Forward) const;

  /// By the number of the scope.
  SmallVector<ScopePlan, 0> Scopes;
};

} // namespace ligase

#endif

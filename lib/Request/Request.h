// A request for a derivative, decoded from a call in Enzyme's convention.
#ifndef LIGASE_REQUEST_REQUEST_H
#define LIGASE_REQUEST_REQUEST_H

#include "Request/Operands.h"

#include "llvm/Support/Error.h"

namespace ligase {

enum class Mode : uint8_t { Forward, Reverse };

struct RequestArgument {
  enum class Activity : uint8_t {
    Constant,
    /// Memory that gets a shadow from the context if it needs one, like that behind a global.
    Unmarked,
    /// With a shadow, or in forward mode a tangent.
    Duplicated,
    /// Reverse mode returns its derivative.
    Out,
  };

  Activity Is = Activity::Constant;
  /// These have the type of the function's parameter. A duplicated one has a shadow for each lane.
  Value *Primal = nullptr;
  SmallVector<Value *, 1> Shadows;
  /// Its memory stays as it is between the halves of split mode.
  bool StaysUnchanged = false;
};

struct Request {
  /// Reads `Call`, and adds before it whatever conversions its arguments need.
  static Expected<Request> decode(CallBase &Call);

  /// The duplicated argument that points into `Variable`, if that is a global.
  const RequestArgument *argumentIn(const Value *Variable) const;

  bool isSplit() const { return Entry == EntryPoint::FirstHalf || Entry == EntryPoint::SecondHalf; }
  /// Whether its reverse sweep runs once, straight after the forward one, and is final.
  bool reversesAtOnce() const {
    return Direction == Mode::Reverse && !isSplit() && !IsNested && !Ticket;
  }
  /// Whether only forward mode differentiates its answer again.
  bool isUnderForward() const { return IsNested && !IsUnderReverse; }
  /// Whether reverse mode takes a seed for the result.
  bool isSeeded() const;

  /// The values of the requesting function that the answer needs, each once.
  SmallVector<Value *> operands() const;
  /// The types of the values that the request gives back, in order.
  SmallVector<Type *> resultTypes() const;

  /// Replaces the call by a call of `Lowered`, which takes the `operands` and returns
  /// a structure of the `resultTypes`.
  void replaceWith(Function &Lowered) const;

  CallBase *Call = nullptr;
  Function *Target = nullptr;
  EntryPoint Entry = EntryPoint::None;
  Mode Direction = Mode::Forward;
  /// The number of lanes, each with derivatives of its own.
  unsigned Width = 1;
  /// One for each parameter of the target, but for a hidden result. In a batch of plain calls,
  /// the shadows are the values of the lanes.
  SmallVector<RequestArgument> Arguments;
  bool IsResultActive = false, ReturnsPrimal = false, IsStrongZero = false;
  /// The caller promises that only its own argument leads to duplicated memory, and that each lane
  /// has shadows of its own.
  bool HasPrivateArguments = false;
  /// It stands in code that another request differentiates, and so will its answer.
  bool IsNested = false;
  /// One of the requests around it is in reverse mode.
  bool IsUnderReverse = false;
  /// Its OpenMP regions run on one thread, since what is around it could not follow their teams.
  bool IsSerial = false;
  /// How many times its function is differentiated: by it, and by the requests around it.
  unsigned Order = 1;

  /// If it is for a part, the ticket that says where and which sweep to run. See Library/Parts.h.
  Value *Ticket = nullptr;

  /// If its tangents are sets of bits, the `int` that says how many a set uses, and is told how
  /// many it may. See Emit/Dependences.h.
  Value *DependenceBits = nullptr;

  // Split mode.

  /// Where the tape's handle is kept, if it is not returned and passed.
  Value *TapeSlot = nullptr;
  /// What the second half takes after the arguments.
  SmallVector<Value *, 1> Seeds;
  Value *Tape = nullptr;
  bool KeepsTape = false;

private:
  Error checkResult() const;
};

} // namespace ligase

#endif

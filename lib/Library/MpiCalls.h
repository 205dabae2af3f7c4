// The calls of MPI: which are harmless, which have rules, and what their arguments are.
#ifndef LIGASE_LIBRARY_MPICALLS_H
#define LIGASE_LIBRARY_MPICALLS_H

#include "Support/LLVM.h"

#include "mpi/Site.h"

namespace ligase {

/// Whether `Symbol` is a function of MPI's, in any binding, that moves no floats.
bool isHarmlessMpi(StringRef Symbol);

/// If `Call` only asks MPI for an integer that never changes: where it puts that.
Value *answerOfMpiQuery(const CallBase &Call);

/// A call that has a rule or must be refused.
struct MpiCall {
  struct Buffer {
    Value *Address;
    bool IsSent, IsReceived;
    /// What its datatype says, if that is a constant.
    std::optional<rt::mpi::Element> Holds;
    /// How many elements it has, if that is a constant.
    std::optional<int64_t> Count;
    /// Its count is the constant 0, so its datatype says nothing.
    bool IsEmpty;

    bool mayHoldReals() const { return !Holds || isReal(*Holds); }
    /// The type of its reals, if it is known to hold some.
    Type *realType() const;
  };

  static std::optional<MpiCall> decode(const CallBase &Call);

  bool needsRule() const { return Refusal.empty() && !Abi.empty(); }

  /// The runtime's entries for this call's library start so. It is empty if no call in the module
  /// takes a handle: then none starts a message, and this one can stay as it is.
  StringRef Abi;
  /// Without `MPI_`.
  StringRef Name;
  /// Why it cannot be differentiated, to follow its name. Empty if it has a rule.
  StringRef Refusal;
  SmallVector<Buffer, 2> Buffers;
  /// The statuses, requests and other integers that it writes.
  SmallVector<Value *, 2> Outputs;
  /// Its operation is known to be none of those that have a rule.
  bool HasOtherOperation = false;
  bool IsInactive = false;
};

} // namespace ligase

#endif

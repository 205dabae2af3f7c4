// How a routine's parameters travel in each ABI. This is the one place that knows:
// it decodes the user's calls, and encodes those that the rules make.
#ifndef LIGASE_LIBRARY_ABI_H
#define LIGASE_LIBRARY_ABI_H

#include "Library/Routines.h"

namespace ligase {

/// A set of symbols that one library provides.
struct Family {
  enum class Style : uint8_t { Fortran, Cblas, Lapacke };

  Style Kind = Style::Fortran;
  StringRef Suffix;
  /// The width of the library's integers. A Fortran symbol without "64" does not
  /// tell: its low 32 bits are read, and 64-bit temporaries are passed.
  unsigned IntegerBits = 32;

  /// The family whose BLAS the rules call.
  Family blas() const {
    return {Kind == Style::Lapacke ? Style::Cblas : Kind, Suffix, IntegerBits};
  }
  /// A name that no other family has.
  std::string tag() const;
  std::string symbol(const Routine &R) const;
};

/// Where a call has one of the routine's parameters.
struct Slot {
  /// The position among the call's arguments; none for the returned value.
  std::optional<unsigned> Operand;
  /// That of an array's increment or leading dimension.
  std::optional<unsigned> Stride;
  bool ByAddress = false;
};

/// A call of a routine that has a record.
class RoutineCall {
public:
  /// Nothing unless both the name and the types of the arguments fit.
  static std::optional<RoutineCall> decode(const CallBase &Call);

  /// Defines `Thunk`, which has the runtime's signature for `R`, as a call into `Target`.
  static void encode(Function &Thunk, const Routine &R, const Family &Target);

  /// The arguments that are addresses, although a call may pass them as integers.
  SmallVector<unsigned> addressOperands() const;

  /// Says on the routine's declaration which addresses it only reads, and that it keeps none.
  void describe(Function &Declaration) const;

  // These read `Call`, which has the form of the decoded call, as 64-bit integers.

  Value *readRowMajor(IRBuilderBase &B, const CallBase &Call) const;
  /// A size, `info`, or a flag as an upper-case letter.
  Value *readInteger(IRBuilderBase &B, CallBase &Call, unsigned Position) const;
  Value *readStride(IRBuilderBase &B, const CallBase &Call, unsigned Position) const;

  const Routine *Callee;
  Family Abi;
  /// One for each of the routine's parameters.
  SmallVector<Slot, 16> Slots;

private:
  enum class ResultPlace : uint8_t { Returned, FirstArgument, LastArgument };

  RoutineCall(const Routine &R, const Family &Abi, ResultPlace Result);
  bool fits(const CallBase &Call);
  Value *widen(IRBuilderBase &B, Value *Passed) const;

  bool HasLayout;
  /// Not counting the hidden lengths of Fortran strings.
  unsigned OperandCount = 0;
};

} // namespace ligase

#endif

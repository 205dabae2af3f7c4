// How a routine's parameters travel in each ABI. This is the one place that knows:
// it decodes the user's calls, and encodes those that the rules make.
#ifndef LIGASE_LIBRARY_ABI_H
#define LIGASE_LIBRARY_ABI_H

#include "Library/Symbols.h"

namespace ligase {

/// Where a call has one of the routine's parameters.
struct Slot {
  /// The position among the call's arguments, unless it is returned or absent.
  std::optional<unsigned> Operand;
  /// That of an array's increment or leading dimension.
  std::optional<unsigned> Stride;
  bool IsReturned = false, ByAddress = false;
  /// A complex number whose imaginary part is the next argument.
  bool IsSplit = false;

  /// What `Call` passes or returns for it: nothing, one value, or two parts.
  SmallVector<Value *, 2> in(const CallBase &Call) const;
};

/// A call of a routine that has a record.
class RoutineCall {
public:
  /// Nothing unless both the name and the types of the arguments fit.
  static std::optional<RoutineCall> decode(const CallBase &Call);

  /// Defines `Thunk`, which has the runtime's signature for `R`, as a call into `Target`.
  /// `Locate` gives the routine's address.
  static void encode(Function &Thunk, const Routine &R, const Family &Target,
                     function_ref<Value *(FunctionType *)> Locate);

  /// Whether a function of this type can be the routine `R` of `Target`.
  static bool canBe(const FunctionType &Type, const Routine &R, const Family &Target);

  /// The arguments that are addresses, although a call may pass them as integers.
  SmallVector<unsigned> addressOperands() const;

  /// Says on the routine's declaration which addresses it only reads, and that it keeps none.
  void describe(Function &Declaration) const;

  const Routine *Callee;
  Interface Passing;
  Family Abi;
  /// One for each of the routine's parameters.
  SmallVector<Slot, 16> Slots;

  bool hasLayout() const { return Passing != Interface::Fortran && Callee->HasLayout; }

private:
  enum class ResultPlace : uint8_t { Returned, FirstArgument, LastArgument };

  RoutineCall(const Routine &R, Interface Passing, Family Abi,
              ResultPlace Result = ResultPlace::Returned, bool SplitsComplex = false);
  bool fits(Type *Returned, ArrayRef<Type *> Passed) const;
  void learnIntegerWidth(const CallBase &Call);

  /// Not counting the hidden lengths of Fortran strings.
  unsigned OperandCount = 0;
};

/// Reads the arguments of a call that has the form of a decoded one, as 64-bit integers.
class IntegerReader {
public:
  /// `IntegerBytes` is the width of the library's integers.
  IntegerReader(const RoutineCall &Decoded, CallBase &Call, Value *IntegerBytes)
      : Decoded(Decoded), Call(Call), IntegerBytes(IntegerBytes) {}

  /// An `rt::Layout`.
  Value *layout(IRBuilderBase &B) const;
  /// An integer, a flag as an upper-case letter, or the width of a pivot or a logical.
  Value *integer(IRBuilderBase &B, unsigned Position) const;
  Value *stride(IRBuilderBase &B, unsigned Position) const;

private:
  Value *widen(IRBuilderBase &B, Value *Passed) const;

  const RoutineCall &Decoded;
  CallBase &Call;
  Value *IntegerBytes;
};

} // namespace ligase

#endif

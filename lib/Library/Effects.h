// What does a call read, write, pass on and keep?
//
// This is the one summary that all analyses use for a call whose body they do not see. It starts
// from the worst case, in which the call does anything to all memory that has escaped, and each
// kind of call takes away what it is known not to do.
#ifndef LIGASE_LIBRARY_EFFECTS_H
#define LIGASE_LIBRARY_EFFECTS_H

#include "Support/LLVM.h"

#include "llvm/Support/ModRef.h"

namespace ligase {

/// The length of an access that is not known at compile time.
constexpr int64_t UnknownLength = int64_t(1) << 60;

int64_t lengthOf(const MemIntrinsic &Move);

struct CallEffects {
  /// What a call does with the memory at one operand.
  struct Access {
    enum class Depth : uint8_t {
      /// The `Length` bytes at the address.
      Bytes,
      /// Those, and the blocks that a string, a stream or a descriptor there owns.
      Buffers,
      /// All that the address leads to.
      Everything,
    };

    enum class Data : uint8_t {
      Anything,
      Reals,
      /// Or characters.
      Integers,
      /// An object of a library's own type, which the program cannot also use for floats.
      State,
    };

    /// What an address that the call stores there may lead to.
    enum class Stored : uint8_t {
      Nothing,
      Library,
      FirstOperand,
      Parsed,
      Shadowed,
      Unrelated,
      Anything
    };

    /// An access to the bytes at `Address`, which stores no address there and keeps none.
    static Access plain(Value *Address, int64_t Length, Data Holds, bool Reads, bool Writes);

    /// An array of floats, of the type `Real` if that is known. It is read, and unless `Sources` is
    /// empty also written.
    static Access reals(Value *Address, Type *Real, ArrayRef<Value *> Sources = {});

    Value *Address;
    int64_t Length = UnknownLength;
    Depth Reaches = Depth::Everything;
    Data Holds = Data::Anything;
    bool Reads = true, Writes = true;
    /// The call may use the address after it has returned.
    bool Keeps = true;
    Stored Addresses = Stored::Anything;
    /// The operands whose derivatives, or those of the memory that they point to, go there.
    SmallVector<Value *, 2> Sources = {};
    /// What arrives there may have a derivative, whatever the operands are.
    bool IsAlwaysActive = false;
    /// The type of the floats there, if only the call tells it, and whether there is just one of
    /// them.
    Type *Real = nullptr;
    bool IsScalar = false;
  };

  /// The effects of a call that is understood and touches no memory.
  static CallEffects none();

  SmallVector<Access, 2> Accesses;
  /// The operands whose derivatives go to the result.
  SmallVector<Value *, 2> ResultSources;
  /// What it may do to all memory that has escaped, globals included.
  ModRefInfo OnEscaped = ModRefInfo::ModRef;
  /// It may write the module's globals, as an allocator of the user's does.
  bool WritesGlobals = true;
  /// It may write what libraries keep for themselves, such as `errno`.
  bool WritesLibrary = true;
  /// The sources above are all the ways in which floats pass through it. If not, the call has to
  /// be refused wherever it can reach active data.
  bool IsUnderstood = false;
};

/// Whether a library replaces the address in the first word of an object.
inline bool forgetsShadow(const CallEffects::Access &Of) {
  using Stored = CallEffects::Access::Stored;
  return Of.Addresses == Stored::Library || Of.Addresses == Stored::FirstOperand;
}

} // namespace ligase

#endif

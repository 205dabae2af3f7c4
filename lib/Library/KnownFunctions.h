// The functions of common libraries that have no derivative, and what each does to memory.
#ifndef LIGASE_LIBRARY_KNOWNFUNCTIONS_H
#define LIGASE_LIBRARY_KNOWNFUNCTIONS_H

#include "Library/Marks.h"

namespace ligase {

/// What a known function does with an operand. The letters spell signatures in its table.
enum class OperandRole : char {
  Integer = 'i',
  Float = 'f',
  /// An integer that bounds the bytes that are written or copied.
  Length = 'n',
  /// A pointer to what only the library reads and writes, or that it does not follow.
  Handle = 'p',
  /// A pointer to characters or integers that it reads, or also writes.
  Read = 'r',
  Written = 'w',
  /// A pointer to bytes of any type, which it copies.
  Copied = 'b',
  /// A list of arguments or a descriptor, which leads to numbers that it reads.
  Listed = 'l',
  /// A place for the address at which it stopped reading its first operand.
  End = 'e',
  /// An object of the library's that it changes, and in which it may store addresses of its own.
  Object = 'c',
  /// A string or a descriptor, whose first word it may point to a new block.
  Owner = 's',
  /// A stream or a file descriptor that it writes to, reads from, or ties to a file.
  Output = 'o',
  Input = 'u',
  Opened = 'x',
};

struct KnownFunction {
  enum class Effect : uint8_t {
    Allocates,
    Frees,
    /// It may compute on floats, but only on those that its arguments lead to.
    Confined,
    /// It passes no derivative on, and does to memory only what the roles of its operands say.
    Inert,
    /// The same, and to call it again does no harm and gives the same result.
    Queries,
  };

  /// What a pointer that it returns leads to.
  enum class Result : uint8_t {
    /// The library's own memory.
    Library,
    /// The object of its first operand.
    First,
    /// That of this call or of an earlier one.
    AnyFirst,
    /// Memory in which the program may keep anything.
    Storage,
  };

  Effect Kind = Effect::Inert;
  /// The type of the result and an `OperandRole` for each operand. The letter after a full stop
  /// stands for any further pointers.
  StringRef Signature = "?.w";
  Result Returns = Result::Library;
  /// It turns text into floats.
  bool Parses = false;
  /// It may run the program's destructors, which overwrite and free memory.
  bool Destroys = false;
  /// It lets other threads see what this one has done, or this one what they have.
  bool Releases = false, Acquires = false;

  /// An allocation is `Size` bytes, times `Count` if there is one.
  std::optional<uint8_t> Size = {}, Count = {}, Alignment = {};
  /// The argument that is freed.
  uint8_t Block = 0;
  /// It belongs to an allocator other than those of C and C++, so a block's size cannot be asked.
  bool IsForeignAllocator = false;

  // The runtime's own entries, which an outer derivative finds in the code of an inner one.
  bool IsRuntime = false;
  /// Its first argument is the context that is to own something. Reverse mode puts its own there.
  bool HasOwner = false;

  OperandRole roleOf(const CallBase &Call, unsigned Position) const;
  /// The operand that the result of `Call` points into, if there is one.
  Value *returnedOperand(const CallBase &Call) const;

  /// Nothing unless both the name and the types of the call are the library's.
  static std::optional<KnownFunction> find(const CallBase &Call);
  /// Nothing if the entry is to be differentiated through its body.
  static std::optional<KnownFunction> ofRuntime(StringRef Entry);
};

/// The size of the object that a callee's parameter refers to, or 0 if it is a plain pointer. The
/// call itself may claim more, as the optimiser learns what lies around a member.
int64_t referencedBytes(const CallBase &Call, unsigned Position);

/// Declares the virtual functions of the C++ library that an indirect call in `M` may reach and
/// that are known.
SmallVector<Function *> declareLibraryMethods(Module &M);

} // namespace ligase

#endif

// What a call means for derivatives.
#ifndef LIGASE_LIBRARY_CALLS_H
#define LIGASE_LIBRARY_CALLS_H

#include "Library/Abi.h"
#include "Library/Marks.h"
#include "Library/MathFunctions.h"
#include "Library/MpiCalls.h"

namespace ligase {

/// What a function without a body does, as far as derivatives care.
struct KnownFunction {
  enum class Effect : uint8_t {
    Allocates,
    Frees,
    /// It takes no derivative from its arguments and writes no floats.
    Inert,
    /// The same, and it writes no memory that the program can read as numbers.
    Observes,
    /// The same, and to call it again does no harm and gives the same result.
    Queries,
  };

  Effect Kind = Effect::Inert;
  /// An allocation is `Size` bytes, times `Count` if there is one.
  std::optional<uint8_t> Size, Count, Alignment;
  /// Its result points into what this argument points to.
  std::optional<uint8_t> Returns;
  /// It may replace the pointer that this argument points to.
  std::optional<uint8_t> Repoints;
  /// The argument that is freed.
  uint8_t Block = 0;
  /// It lets other threads see what this one has done, or this one what they have.
  bool Releases = false, Acquires = false;

  // The runtime's own entries, which an outer derivative finds in the code of an inner one.

  bool IsRuntime = false;
  /// Its first argument is the context that is to own something. Reverse mode puts its own there.
  bool HasOwner = false;
  /// It keeps track of shadows, so it is repeated with the shadows of these arguments, as bits.
  uint8_t Mirrored = 0;

  bool mirrors(const Use &Operand) const {
    return Operand.getOperandNo() < 8 && Mirrored >> Operand.getOperandNo() & 1;
  }

  static std::optional<KnownFunction> find(const Function &F);
  /// Nothing if the entry is to be differentiated through its body.
  static std::optional<KnownFunction> ofRuntime(StringRef Entry);
};

bool readsVariableArguments(const Function &F);

struct CallMeaning {
  enum class Kind : uint8_t {
    Defined, ///< A prepared function.
    Custom,  ///< A function with a rule of the user's.
    Routine,
    Mpi,
    Math,
    Allocate,
    Free,
    Move, ///< memcpy or memmove.
    Fill, ///< memset.
    /// An intrinsic that computes on its operands and touches no memory.
    Operation,
    Inert,
    Unknown,
  };

  static CallMeaning of(const CallBase &Call);

  Kind Is = Kind::Unknown;
  std::optional<RoutineCall> Routine;
  std::optional<MpiCall> Mpi;
  const MathFunction *Math = nullptr;
  KnownFunction Known;
  /// An unknown call that the user says carries no derivative.
  bool IsInactive = false;

  /// Whether code that the engine does not see gets the arguments.
  bool isOpaque() const { return Is == Kind::Unknown || Is == Kind::Custom; }
};

/// Whether `Call` is one of the runtime's entry `Name`.
bool callsRuntime(const CallBase &Call, StringRef Name);

} // namespace ligase

#endif

// What a call means for derivatives.
#ifndef LIGASE_LIBRARY_CALLS_H
#define LIGASE_LIBRARY_CALLS_H

#include "Library/Abi.h"
#include "Library/Effects.h"
#include "Library/KnownFunctions.h"
#include "Library/MathFunctions.h"
#include "Library/RuntimeFunctions.h"

namespace ligase {

/// Tells the analyses of a library that they know nothing else of. `RegisterHandler` adds these.
struct CallDescriber {
  static SmallVectorImpl<CallDescriber> &all();

  /// That of the handler which differentiates the calls.
  StringRef Name;
  /// Nothing if the call is not one of that library's.
  std::optional<CallEffects> (*Describe)(const CallBase &Call);
};

struct CallMeaning {
  enum class Kind : uint8_t {
    Defined, ///< A prepared function.
    Custom,  ///< A function with a rule of the user's.
    Routine,
    /// One of a library that only its `CallDescriber` knows.
    Described,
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
  const CallDescriber *Describer = nullptr;
  const MathFunction *Math = nullptr;
  KnownFunction Known;
  /// An unknown call that the user says carries no derivative.
  bool IsInactive = false;

  /// The first operand that has `Role`, if `Call` is of a known function that passes no derivative.
  Value *operandIn(const CallBase &Call, OperandRole Role) const;

  /// Whether code that the engine does not see gets the arguments.
  bool isOpaque() const { return Is == Kind::Unknown || Is == Kind::Custom; }
};

} // namespace ligase

#endif

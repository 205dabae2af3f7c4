// What a call means for derivatives.
#ifndef LIGASE_LIBRARY_CALLS_H
#define LIGASE_LIBRARY_CALLS_H

#include "Library/Abi.h"
#include "Library/MathFunctions.h"

namespace ligase {

/// Marks the functions that a request has cloned, and may differentiate.
constexpr StringLiteral PreparedAttribute = "ligase-prepared";
/// Marks a function that is itself a derivative.
constexpr StringLiteral DerivativeAttribute = "ligase-derivative";

/// Marks a body that the runtime supplies for a library's function.
constexpr StringLiteral ModelAttribute = "ligase-model";
/// Marks a call that is known to move no floats.
constexpr StringLiteral InertAttribute = "ligase-inert";

/// What a function without a body does, as far as derivatives care.
struct KnownFunction {
  enum class Effect : uint8_t {
    Allocates,
    Frees,
    /// It takes no derivative from its arguments and writes no floats.
    Inert,
    /// The same, and it writes no memory that the program can read as numbers.
    Observes,
  };

  Effect Kind = Effect::Inert;
  /// An allocation is `Size` bytes, times `Count` if there is one.
  std::optional<uint8_t> Size, Count, Alignment;
  /// Its result points into what this argument points to.
  std::optional<uint8_t> Returns;
  /// It may replace the pointer that this argument points to.
  std::optional<uint8_t> Repoints;

  static std::optional<KnownFunction> find(const Function &F);
};

bool readsVariableArguments(const Function &F);

struct CallMeaning {
  enum class Kind : uint8_t {
    Defined, ///< A prepared function.
    Routine,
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
  const MathFunction *Math = nullptr;
  KnownFunction Known;
};

} // namespace ligase

#endif

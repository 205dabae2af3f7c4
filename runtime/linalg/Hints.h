// What the pass may tell a rule about an operand, which a record reads as (Hint $x). Without a hint
// that is 0.
#ifndef LIGASE_RUNTIME_LINALG_HINTS_H
#define LIGASE_RUNTIME_LINALG_HINTS_H

#include "Interface.h"

namespace ligase::rt {

/// Who wrote the factors tau of some reflectors. A zero among them is a number like any other if it
/// is the program's own, and stands for a skipped reflector if a factorisation left it.
enum class Provenance : Index { Program, Factorisation, Unknown };

/// What a call of a norm is to have the derivative of. lib/Prepare/Kinks.h makes the calls for the
/// last two, in a request that is differentiated again.
enum class NormAspect : Index {
  Itself,
  /// Its square, where that is 0.
  Square,
  /// A sum of the entries that are at a kink, with weights that do not cancel.
  Motion
};

/// Becomes whichever of those a procedure takes.
struct Hint {
  Index Value;

  template <class Meaning> operator Meaning() const { return Meaning(Value); }
};

} // namespace ligase::rt

#endif

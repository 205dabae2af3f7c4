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

/// What the request may do with a Schur form, as bits. linalg/procedures/Schur.h says why its
/// tangent need not be triangular, and lib/Analysis/SchurForms.h finds these.
enum SchurUse : Index {
  /// A decomposition may have made it, so the zeros below its diagonal have tangents.
  MayBeDecomposed = 1,
  /// Its upper triangle may be read alone: for any purpose, or only by a routine that solves by it.
  MayBeCutToTriangle = 2,
  MayBeSolvedBy = 4,
  /// The call is part of a derivative, so first derivatives of its eigenvalues are not enough.
  IsInDerivative = 8
};

/// Becomes whichever of those a procedure takes.
struct Hint {
  Index Value;

  template <class Meaning> operator Meaning() const { return Meaning(Value); }
};

} // namespace ligase::rt

#endif

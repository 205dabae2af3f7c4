// Finds what runtime/linalg/Hints.h lets the pass tell a rule.
#ifndef LIGASE_HANDLERS_ROUTINES_HINTS_H
#define LIGASE_HANDLERS_ROUTINES_HINTS_H

#include "Handlers/Routines/FormReads.h"

namespace ligase {

struct OperandHint {
  /// Among the routine's parameters.
  unsigned Position;
  int64_t Value;
};

/// The hints for a call of a routine. An outer request will find the same.
SmallVector<OperandHint, 1> findHints(ForwardSweep &S, CallBase &Call, const FormReads &Forms);

} // namespace ligase

#endif

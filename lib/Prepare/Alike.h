// Are two floats computed in the same way from the same things?
//
// The optimiser does not merge calls that may set `errno`, nor the loads on either side of one.
// When unsure, the answer is no.
#ifndef LIGASE_PREPARE_ALIKE_H
#define LIGASE_PREPARE_ALIKE_H

#include "Support/LLVM.h"

namespace ligase {

/// Where two loads have different addresses, `MayAssumeEqual` is asked about those.
bool areComputedAlike(Value &X, Value &Y,
                      function_ref<bool(Value *, Value *)> MayAssumeEqual = nullptr);

} // namespace ligase

#endif

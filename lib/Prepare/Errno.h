// Takes loads out of a loop that only `errno` has kept there.
//
// To the optimiser, a call of `exp` may change any `int`. So it loads a size from a global or a
// field again after each such call, and the loop then has no trip count, and no range of addresses.
#ifndef LIGASE_PREPARE_ERRNO_H
#define LIGASE_PREPARE_ERRNO_H

#include "Support/LLVM.h"

namespace ligase {

constexpr StringLiteral ErrnoFunction = "__errno_location";

/// Whether a prepared function may read `errno`, or write it other than through the library.
bool preparedCodeMayUseErrno(const Module &M);

/// Reuses loads across calls of mathematical functions. The calls stay as they are.
void reuseLoadsAcrossMath(Function &F, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

// Does a loop do nothing but add to sums?
//
// The adjoint of a sum is the same in every iteration, so such a loop's iterations need
// not be reversed in order. When unsure, the answer is no.
#ifndef LIGASE_ANALYSIS_SUMS_H
#define LIGASE_ANALYSIS_SUMS_H

#include "Analysis/RequestInfo.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace ligase {

using SumParts = SmallSetVector<Instruction *, 8>;

/// The values that `Start` goes through in one iteration of `L`, if each is the one before plus
/// something else, and has no other use there than to be stored. `Start` is the first.
std::optional<SumParts> partsOfSum(Instruction &Start, const Loop &L);
/// The same for a phi of the header of `L` that comes round again, and is never stored.
std::optional<SumParts> partsOfCarriedSum(PHINode &Sum, const Loop &L);

/// Whether the adjoints of the iterations of a prepared loop can run in any order.
bool iterationsCommute(const Loop &L, const RequestInfo &Info);

} // namespace ligase

#endif

// Chooses a side at the ties of a request that is differentiated again.
//
// The mean of two sides' tangents is right at first order alone. Where a smooth function is written
// in max(a, b) and min(a, b), as `hypot` may be, neither would then move with a - b, and the
// curvature in that direction would be lost. So on a tie the maximum of such a pair is a, and the
// minimum b. Any other choice that a library makes by a comparison follows that comparison.
#ifndef LIGASE_PREPARE_TIES_H
#define LIGASE_PREPARE_TIES_H

#include "Support/LLVM.h"

namespace ligase {

void breakTies(Function &F);

} // namespace ligase

#endif

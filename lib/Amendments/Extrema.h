// Makes the maxima and minima of libstdc++, Eigen and Armadillo share a tie (Library/Extrema.h).
// No value changes. The function must be as the front end made it.
#ifndef LIGASE_AMENDMENTS_EXTREMA_H
#define LIGASE_AMENDMENTS_EXTREMA_H

#include "Support/LLVM.h"

namespace ligase {

void amendExtrema(Function &F);

} // namespace ligase

#endif

// Which values will the reverse sweep want, and is there enough of them to matter?
//
// The exact answer comes only with the sweep. This estimate decides where it pays to rewrite a
// request for less tape, and no result depends on it.
#ifndef LIGASE_ANALYSIS_SLOPES_H
#define LIGASE_ANALYSIS_SLOPES_H

#include "Analysis/RequestInfo.h"

namespace llvm {
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace ligase {

/// Whether to repeat `I` costs less than to keep its value.
bool isCheap(const Instruction &I);

/// Those of `Among` that the adjoints of the others use, or that such values are cheaply made of.
SmallSetVector<Instruction *, 16> valuesInSlopes(const RequestInfo &Info,
                                                 ArrayRef<Instruction *> Among);

/// Whether `L` is known to do so little work that its tape does not matter.
bool isShort(const Loop &L, const PreparedProgram &P, ScalarEvolution &Evolution);

} // namespace ligase

#endif

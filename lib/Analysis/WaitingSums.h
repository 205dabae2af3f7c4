// For how long can the reverse sweep put off what a routine adds to the shadow of an input?
//
//   for t:  h = tanh(A h)
//
// Sums commute, so it can for as long as it reverses code that neither writes nor allocates that
// input. That pays only if such code repeats the call. When unsure, nothing is put off.
#ifndef LIGASE_ANALYSIS_WAITINGSUMS_H
#define LIGASE_ANALYSIS_WAITINGSUMS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

class WaitingSumInfo {
public:
  struct Patience {
    /// Tells the calls apart.
    int64_t Call = 0;
    /// The parameters whose adjoints may wait, as bits.
    uint32_t Operands = 0;
  };

  WaitingSumInfo(const RequestInfo &Info, FunctionAnalysisManager &Analyses);

  Patience of(const CallBase &Call) const { return OfCall.lookup(&Call); }
  /// The sites, as in `rt::siteOfSum`, whose sums must be added once `I` has been reversed.
  ArrayRef<int64_t> dueAfter(const Instruction &I) const;

private:
  DenseMap<const CallBase *, Patience> OfCall;
  DenseMap<const Instruction *, SmallVector<int64_t, 2>> Due;
};

} // namespace ligase

#endif

// Which active loads of a loop read one entry in successive iterations?
//
//   v[i] = f(u[i - 1], u[i], u[i + 1])
#ifndef LIGASE_ANALYSIS_STENCILS_H
#define LIGASE_ANALYSIS_STENCILS_H

#include "Analysis/RequestInfo.h"

namespace llvm {
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace ligase {

/// Loads that run in every iteration. One whose *lead* is k reads now what the first will read k
/// iterations later.
struct Stencil {
  /// Each with its lead, in ascending order from 0.
  SmallVector<std::pair<int64_t, LoadInst *>, 4> Loads;
  /// In bytes.
  int64_t Stride;
};

/// None unless the iterations of the prepared loop commute.
SmallVector<Stencil, 0> findStencils(const Loop &L, const RequestInfo &Info,
                                     FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

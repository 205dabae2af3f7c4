// Are the factors that a routine makes read by nothing but solves, which find them as they were?
//
// Forward mode then has no need of their tangent. Only arrays that the same function allocates can
// be shown to be. When unsure, the answer is no.
#ifndef LIGASE_ANALYSIS_SOLVEDONLY_H
#define LIGASE_ANALYSIS_SOLVEDONLY_H

#include "Analysis/RequestInfo.h"

namespace ligase {

/// The solves, or none. `Factorisation` dominates each.
SmallVector<const CallBase *, 2> findSoleSolves(const RequestInfo &Info,
                                                const CallBase &Factorisation,
                                                FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif

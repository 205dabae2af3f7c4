// Does a routine that applies reflectors find their factors tau as a factorisation left them?
//
// It matters only where a tau is 0, as runtime/linalg/procedures/Householder.h explains. The answer
// is yes if the last write on every path is a factorisation's, or a copy of what one left. It is no
// if the request has no factorisation. When unsure it is `Unknown`, and the rule then gives NaN
// where the two differ.
#ifndef LIGASE_ANALYSIS_REFLECTORS_H
#define LIGASE_ANALYSIS_REFLECTORS_H

#include "Analysis/RequestInfo.h"

#include "linalg/Hints.h"

namespace ligase {

/// On a call for which an inner request has found the answer yes. The outer one would lose track of
/// the writes among those of the inner derivative.
constexpr StringLiteral FactorisedAttribute = "ligase-factorised";

struct TausRead {
  /// Among the routine's parameters.
  unsigned Position;
  rt::Provenance From;
};

/// Nothing if `Call` is not of a routine that applies reflectors.
std::optional<TausRead> findTausRead(const RequestInfo &Info, const CallBase &Call);

} // namespace ligase

#endif

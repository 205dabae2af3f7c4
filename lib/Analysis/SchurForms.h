// What may a request do with the Schur forms that one call reads or writes?
//
// The answers are the bits of `rt::SchurUse`. When unsure they are set.
// Any change to the prepared functions invalidates them.
#ifndef LIGASE_ANALYSIS_SCHURFORMS_H
#define LIGASE_ANALYSIS_SCHURFORMS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

/// Nothing unless the parameter at `Position` of the routine that `Call` calls holds a Schur form.
std::optional<int64_t> findSchurUse(const RequestInfo &Info, const CallBase &Call,
                                    unsigned Position);

} // namespace ligase

#endif

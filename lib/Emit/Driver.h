// Answers one request: prepares, analyses and differentiates what it reaches, and
// puts a call of the result in its place.
#ifndef LIGASE_EMIT_DRIVER_H
#define LIGASE_EMIT_DRIVER_H

#include "Emit/Report.h"

namespace ligase {

/// Returns the function that the request now calls. With `MayWait`, a request that
/// may need code from other modules is left for the linker, and the result is null.
Function *answerRequest(const Request &R, Runtime &Support, FunctionAnalysisManager &Analyses,
                        bool MayWait, function_ref<void(const Message &)> Tell);

} // namespace ligase

#endif

// A request that is answered before the link may have to be answered again. Another file may
// define a function with a routine's name, register a rule, or differentiate the request itself.
// So a copy of the request stands by:
//
//   if (&standby) standby(f, ...); else derivative(...);
//
// `standby` is weak and never defined. A linker without the plugin thus takes the derivative,
// and one with the plugin chooses.
#ifndef LIGASE_REQUEST_STANDBY_H
#define LIGASE_REQUEST_STANDBY_H

#include "Support/LLVM.h"

namespace ligase {

void addStandby(CallBase &Request);

/// Makes the standbys of a linked module its requests, or removes them. They are needed if another
/// request may reach one, or if `HaveRulesChanged`. Returns whether there were any.
bool resolveStandbys(Module &M, function_ref<bool()> HaveRulesChanged);

/// Whether the linker has still to see the markers of `M`.
bool hasStandbys(const Module &M);

} // namespace ligase

#endif

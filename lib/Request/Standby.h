// A request that is answered before the link takes every declared routine for the library's,
// but another file may define a function of that name. So a copy of the request stands by:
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

/// Makes the standbys of a linked module its requests, or removes them. Returns whether there
/// were any.
bool resolveStandbys(Module &M, function_ref<bool()> AreNeeded);

/// Whether the linker has still to see the markers of `M`.
bool hasStandbys(const Module &M);

} // namespace ligase

#endif

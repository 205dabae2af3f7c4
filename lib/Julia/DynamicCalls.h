// Hands dynamic dispatch, and Julia's builtins on values of unknown type, to the package.
//
// In an open derivative each of those becomes
//
//   list = [result = null, exception = null, function, arguments...]
//   ligase_dispatch(name, list, 1 + the number of arguments)
//   if exception: throw exception
//
// where `name` is that of the runtime's function. The prelude makes this a call of a part, and
// julia/src/parts.jl finds the part.
#ifndef LIGASE_JULIA_DYNAMICCALLS_H
#define LIGASE_JULIA_DYNAMICCALLS_H

#include "Support/LLVM.h"

namespace ligase::julia {

/// Whether `Call` is one of those.
bool isDispatchable(const CallBase &Call);

/// The module must still have its address spaces, and its exceptions must not be routed yet.
void dispatchCalls(Module &M);

} // namespace ligase::julia

#endif

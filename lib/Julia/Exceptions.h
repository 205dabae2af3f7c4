// Makes an exception that may be caught an ordinary path to its handler.
//
// No derivative can follow a long jump. So a function that may run inside a `try` block leaves its
// exception in a variable and returns, and each call of it is followed by a test of that variable.
// A caller that no handler can enclose throws the exception again.
//
// What Julia's runtime throws still jumps, past all handlers. The prelude counts the open `try`
// blocks, so that the package can refuse such a call.
#ifndef LIGASE_JULIA_EXCEPTIONS_H
#define LIGASE_JULIA_EXCEPTIONS_H

#include "Support/LLVM.h"

namespace ligase::julia {

/// The module must still have its address spaces.
void routeExceptions(Module &M);

} // namespace ligase::julia

#endif

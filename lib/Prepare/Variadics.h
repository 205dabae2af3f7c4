// Gives a function with variable arguments a fixed signature, so that those can have shadows.
//
// The caller puts them in a buffer, laid out as the System V ABI for x86-64 has a callee save its
// registers, and then the rest. The callee's list points there, and so is a real `va_list` that
// `vprintf` can read.
#ifndef LIGASE_PREPARE_VARIADICS_H
#define LIGASE_PREPARE_VARIADICS_H

#include "Support/LLVM.h"

namespace ligase {

/// The size of a `va_list`.
constexpr unsigned ArgumentListBytes = 24;

bool readsVariableArguments(const Function &F);

/// A copy of `F` that takes the buffer as its last argument.
Function &createFixedVersion(Function &F);

/// Replaces a call of `F` by one of that copy. Null if the call has other types than `F`.
CallBase *passInBuffer(CallBase &Call, Function &Fixed);

} // namespace ligase

#endif

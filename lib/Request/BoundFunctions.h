// Gives a library's function the derivative of the record that it is bound to, and leaves it its
// own values, errors and exceptions. The body moves to an inactive function, and the function
// becomes
//
//   f(a, x) = like_f(a, x, value_of_f(a, x))
//
// where `like_f` has the record's derivative and returns its last operand. Both are marked as a
// user might mark them, so they are protected with those, and released once requests are answered.
#ifndef LIGASE_REQUEST_BOUNDFUNCTIONS_H
#define LIGASE_REQUEST_BOUNDFUNCTIONS_H

#include "Support/LLVM.h"

namespace ligase {

/// It must run before anything is inlined, and before registrations are applied.
void splitBoundFunctions(Module &M);

} // namespace ligase

#endif

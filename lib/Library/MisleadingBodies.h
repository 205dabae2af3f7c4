// The functions of libraries whose code has another derivative than the function that it computes.
// They are treated as if they had no body, and so are refused where they meet active data.
#ifndef LIGASE_LIBRARY_MISLEADINGBODIES_H
#define LIGASE_LIBRARY_MISLEADINGBODIES_H

#include "Support/LLVM.h"

namespace ligase {

/// The cause, to follow the name of `F`. It is empty for any other function.
StringRef whyBodyMisleads(const Function &F);

} // namespace ligase

#endif

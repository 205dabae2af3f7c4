// Adds to the code of Boost and libstdc++ what a shortcut of theirs would keep from a derivative.
// No value changes. The functions must be as the front end made them.
#ifndef LIGASE_AMENDMENTS_AMENDMENTS_H
#define LIGASE_AMENDMENTS_AMENDMENTS_H

#include "Support/LLVM.h"

namespace ligase {

/// Returns whether `F` was amended. Its tests for equality then lose nothing.
bool amendLibraryFunction(Function &F);

} // namespace ligase

#endif

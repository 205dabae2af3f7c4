// What a call into Flang's runtime tells of the type of its arrays.
#ifndef LIGASE_LIBRARY_FLANG_H
#define LIGASE_LIBRARY_FLANG_H

#include "Support/LLVM.h"

namespace ligase {

bool isFlangRuntime(const Function &F);

/// The suffixes of the models that fit `Call`, the most specific first: the code of
/// its type, then "_plain" for any intrinsic type. The caller tries none last.
SmallVector<std::string, 2> flangModelSuffixes(CallBase &Call);

} // namespace ligase

#endif

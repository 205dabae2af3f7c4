// The family of routines that the runtime itself defines, in runtime/linalg/own/. The rules of a
// function that is like `ligase_own_dsyev` or `ligase_own_cblas_dtrsv` call these, and no library.
#ifndef LIGASE_LIBRARY_OWNROUTINES_H
#define LIGASE_LIBRARY_OWNROUTINES_H

#include "Support/LLVM.h"

namespace ligase {

constexpr StringLiteral OwnPrefix = "ligase_own_";

} // namespace ligase

#endif

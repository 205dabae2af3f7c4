// Keeps the functions that users have marked out of the optimiser's reach until requests are
// answered: calls of them stay calls, with the same arguments, and nothing is assumed of them.
#ifndef LIGASE_REQUEST_PROTECT_H
#define LIGASE_REQUEST_PROTECT_H

#include "Support/LLVM.h"

namespace ligase {

/// Keeps `G` in the module, and a function's signature as it is.
void keep(GlobalObject &G);
void protect(Function &F);

/// Undoes both. The module's registrations go, and small protected functions are inlined.
bool releaseProtected(Module &M);

/// Whether `U` is no more than a registration, an annotation or one of the above.
bool isOnlyListing(const User &U);

} // namespace ligase

#endif

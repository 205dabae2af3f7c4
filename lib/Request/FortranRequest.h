// A call of ligase_reverse or ligase_forward.
#ifndef LIGASE_REQUEST_FORTRANREQUEST_H
#define LIGASE_REQUEST_FORTRANREQUEST_H

#include "Library/RuntimeLinker.h"

#include "llvm/Support/Error.h"

namespace ligase::fortran {

/// Whether `F` is a procedure of the module `ligase`.
bool isModuleRequest(const Function &F);

/// Replaces `Call` by checks of its arguments and a plain request for an adapter.
Error lowerRequest(CallBase &Call, RuntimeLinker &Runtime);

/// Defines the module's markers, whose addresses dead descriptors still hold.
void defineModuleMarkers(Module &M);

} // namespace ligase::fortran

#endif

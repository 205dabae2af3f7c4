// The call of a Fortran procedure on arguments that are given as descriptors.
#ifndef LIGASE_REQUEST_FORTRANBINDING_H
#define LIGASE_REQUEST_FORTRANBINDING_H

#include "Library/RuntimeLinker.h"
#include "Request/FortranDescriptors.h"

#include "llvm/Support/Error.h"

namespace ligase::fortran {

struct Actual {
  Value *Descriptor = nullptr;
  Form Known;
};

/// A call that stands for that of `Procedure`, and gives its result as a double, or 0. `Host` is
/// what an internal procedure is told of its host's variables, or null.
CallInst *createUnboundCall(IRBuilderBase &B, Function &Procedure, Value *Host,
                            ArrayRef<Actual> Actuals, bool NeedsResult);

SmallVector<CallInst *> unboundCalls(Module &M);
Function &procedureOf(const CallInst &Unbound);

/// Puts the real call in its place, or says why the arguments do not fit. Either way it is gone.
Error bind(CallInst &Unbound, RuntimeLinker &Runtime);

} // namespace ligase::fortran

#endif

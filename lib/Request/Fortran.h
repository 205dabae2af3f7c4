// The calls of the Fortran modules, turned into Enzyme's convention.
//
// `call ligase_reverse(f, n, x, dx)` passes a descriptor for every argument. It becomes a plain
// request for an adapter, which takes addresses and extents, and describes each argument anew:
//
//   __enzyme_autodiff(adapter, enzyme_const, &n, ..., enzyme_dup, x.base, dx.base, ...)
//
// The descriptors thus belong to the code that is differentiated, and need no shadows from the
// caller. Whether `f` takes them or their addresses is told by its body, which the linker may have
// to bring. Until then the adapter's call of `f` is left unbound, and the request waits for it.
#ifndef LIGASE_REQUEST_FORTRAN_H
#define LIGASE_REQUEST_FORTRAN_H

#include "Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace ligase {

/// Reports why a request cannot be answered, and removes it.
using Refusal = function_ref<void(CallBase &Request, Error Cause)>;

/// Rewrites the requests of a module from flang. No pass may have run on it.
/// With `IsForLinker`, requests in other files may name its procedures. Returns whether it changed.
bool prepareFortran(Module &M, bool IsForLinker, Refusal Refuse);

/// Binds the calls that `prepareFortran` left for the linker.
void bindFortranCalls(Module &M, Refusal Refuse);

} // namespace ligase

#endif

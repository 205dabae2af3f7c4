// Calls each C function by its name, so that the rules know it.
//
// Julia compiles a `ccall` to a call through a pointer, which `ijl_load_and_lookup` finds when it
// first runs.
#ifndef LIGASE_JULIA_FOREIGNCALLS_H
#define LIGASE_JULIA_FOREIGNCALLS_H

#include "Julia/Description.h"

#include "llvm/ADT/StringSet.h"

namespace ligase::julia {

struct ForeignFunctions {
  /// The names of those in the library through which Julia calls BLAS and LAPACK, and of the rest.
  StringSet<> LinearAlgebra, Others;
};

/// A call whose library or symbol is missing stays as it is, and throws when it runs.
ForeignFunctions bindForeignCalls(Module &M, const Description &Described);

} // namespace ligase::julia

#endif

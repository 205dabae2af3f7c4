// Makes the requests of `gradient` and `autodiff` in a function that is itself differentiated.
//
// Julia's code has no way to name the address of a function. So julia/src/nested.jl calls one of
// two roots instead, and hands it the shadows beside its arguments.
#ifndef LIGASE_JULIA_INNERREQUESTS_H
#define LIGASE_JULIA_INNERREQUESTS_H

#include "Support/LLVM.h"

namespace ligase::julia {

/// `F` must have no address spaces left.
void makeInnerRequests(Function &F);

} // namespace ligase::julia

#endif

// `__ligase_bind(callback, f)`, with which the headers hand a user's function to a callback.
//
// A request in the callback would otherwise see only a pointer, and differentiate every function of
// that type. The call gives a copy of the callback whose first parameter is `f`, or the callback
// itself if `f` is not known.
#ifndef LIGASE_DRIVER_BOUNDCALLBACKS_H
#define LIGASE_DRIVER_BOUNDCALLBACKS_H

#include "Support/LLVM.h"

#include "llvm/IR/ValueMap.h"

namespace ligase {

/// Where a callback was first bound. That is the user's line, to which its requests are reported.
struct BindingSite {
  WeakVH Caller;
  DebugLoc Line;
};

using BindingSites = ValueMap<const Function *, BindingSite>;

/// Returns whether there were any.
bool bindCallbacks(Module &M, FunctionAnalysisManager &Analyses, BindingSites &Sites);

} // namespace ligase

#endif

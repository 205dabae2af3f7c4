// Makes the plugin's checkpointed loops of those of julia/src/checkpoints.jl.
//
//   ligase_step(loop, steps, snapshots)    becomes    for each i below steps: ligase_step(loop, i)
//
// No object may outlive the step that has allocated it. So each write barrier of such a module also
// tells the package what now refers to what.
#ifndef LIGASE_JULIA_CHECKPOINTS_H
#define LIGASE_JULIA_CHECKPOINTS_H

#include "Support/LLVM.h"

namespace ligase::julia {

/// The module must have lost its address spaces, and still have its write barriers.
void makeCheckpoints(Module &M);

} // namespace ligase::julia

#endif

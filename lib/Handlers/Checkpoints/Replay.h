// The derivative of a checkpointed loop, or of a function that is recomputed.
//
// Both sweeps are loops that ask the runtime which step is to run next. Each run has a tape of
// its own, which goes when it ends, and the reverse sweep reverses some runs at once.
#ifndef LIGASE_HANDLERS_CHECKPOINTS_REPLAY_H
#define LIGASE_HANDLERS_CHECKPOINTS_REPLAY_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// `Prepared` has the `ReplayAttribute`, and its step has been built.
void buildReplay(DerivativeSet &Derivatives, Function &Prepared);

} // namespace ligase

#endif

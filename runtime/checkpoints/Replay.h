// What the code of a step that may be replayed tells the runtime.
#ifndef LIGASE_RUNTIME_CHECKPOINTS_REPLAY_H
#define LIGASE_RUNTIME_CHECKPOINTS_REPLAY_H

#include "tape/Context.h"

namespace ligase::rt {

/// The step is about to read or overwrite addresses or integers in the shadow of `Primal`.
LIGASE_ENTRY void __ligase_note_shadow(Context *Step, char *Shadow, const char *Primal,
                                       Index Bytes);

} // namespace ligase::rt

#endif

// The effects of each kind of call.
#ifndef LIGASE_LIBRARY_KNOWNEFFECTS_H
#define LIGASE_LIBRARY_KNOWNEFFECTS_H

#include "Library/Calls.h"

namespace ligase {

CallEffects effectsOf(CallBase &Call, const CallMeaning &Meaning);

} // namespace ligase

#endif

// Moves an outermost loop of the root into a function that runs a strip of its iterations.
//
//   strip(count, operands...) -> whether the loop goes on
//   strips(settings..., ranges..., operands...)
//
// What one iteration hands to the next, and what leaves the loop, passes through stack slots of the
// root. So do the active values that enter it. A call of `strip` then carries on where the last one
// stopped, and the adjoints of the strips are chained by the shadows of those slots.
//
// The root calls `strips`, which has the `StripsAttribute`. To the analyses it calls `strip` once.
// Its sweeps are the handler's, and call that as often as the runtime says.
#ifndef LIGASE_STRIPS_OUTLINE_H
#define LIGASE_STRIPS_OUTLINE_H

#include "Strips/LoopMemory.h"

#include "Interface.h"

namespace ligase {

/// The first parameters of `strips` are so many first members of `rt::StripSettings`. An address
/// and a length follow for each range that a strip saves.
constexpr unsigned SettingsOfStrips = offsetof(rt::StripSettings, FrameBytes) / sizeof(rt::Index);
/// On such an address: the range holds a pointer, so its shadow is saved with it.
constexpr StringLiteral HoldsAddressAttribute = "ligase-holds-address";

struct StripOperands {
  /// These are values of the loop's preheader.
  std::array<Value *, SettingsOfStrips> Settings;
  SmallVector<std::pair<Value *, Value *>> Saved;
};

struct OutlinedLoop {
  Function *Strip, *Strips;
  /// What has taken the place of the phis of the exits.
  SmallVector<LoadInst *, 2> Results;
};

/// The loop's blocks are left in the root, where nothing reaches them. `Info` must still know the
/// values that enter the loop, so later loops go first.
OutlinedLoop outlineLoop(Loop &L, const StripOperands &Given, const RequestInfo &Info);

} // namespace ligase

#endif

// The order in which lanes take their turns at a rule.
#include "rules/Lanes.h"

namespace ligase::rt {

LIGASE_INLINE_ENTRY void __ligase_begin_turns(Lane *Lanes, Index Width) {
  for (Lane *Each = Lanes; Each != Lanes + Width; ++Each)
    Each->Reached = 0, Each->Run = nullptr;
}

/// Returns the lane whose turn comes after that of `Last`, or `Width` if all are done.
LIGASE_ENTRY Index __ligase_next_turn(Context *Ctx, Lane *Lanes, Index Width, Index Last) {
  const auto FirstUnfinished = [=](Index From) {
    while (From < Width && Lanes[From].Reached == Lane::Finished)
      ++From;
    return From;
  };
  if (!Lanes[Last].Run)
    Lanes[Last].Reached = Lane::Finished;
  if (const Index Next = FirstUnfinished(Last + 1); Next < Width)
    return Next;
  for (Lane *Each = Lanes; Each != Lanes + Width; ++Each)
    if (Each->Run)
      Each->Run(*Ctx, Each, Lanes + Width);
  return FirstUnfinished(0);
}

} // namespace ligase::rt

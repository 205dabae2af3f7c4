#include "rules/WaitingSums.h"

#include <algorithm>
#include <new>

namespace ligase::rt {

/// It lies in its own arena, for as long as any sum is known.
struct WaitingSums {
  static constexpr Index Most = 64;

  Context Arena;
  Index Count = 0, LastReplaced = 0;
  WaitingSum Known[Most];

  /// A sum that has no factors yet may be forgotten.
  WaitingSum *findRoom() {
    if (Count < Most)
      return &Known[Count++];
    LastReplaced = (LastReplaced + 1) % Most;
    return Known[LastReplaced].Factors ? nullptr : &Known[LastReplaced];
  }
};

static WaitingSums &sumsOf(Context &Root) {
  if (!Root.Waiting) {
    Context Arena;
    Root.Waiting = new (Arena.allocateArray<WaitingSums>(1)) WaitingSums;
    Root.Waiting->Arena = Arena;
  }
  return *Root.Waiting;
}

WaitingSum *findWaitingSum(Context &Ctx, const WaitingSum &Wanted, Index EntryBytes) {
  WaitingSums &All = sumsOf(Ctx.root());
  WaitingSum *Found = std::find_if(All.Known, All.Known + All.Count, [&](const WaitingSum &Each) {
    return Each.Site == Wanted.Site && Each.Add == Wanted.Add &&
           Each.Target.isSameAs(Wanted.Target) &&
           Each.Target.Conjugated == Wanted.Target.Conjugated;
  });
  if (Found == All.Known + All.Count) {
    if (WaitingSum *Room = All.findRoom())
      *Room = Wanted;
    return nullptr;
  }
  if (!Found->Factors)
    Found->Factors = All.Arena.allocateArray<char>((Wanted.Target.Rows + Wanted.Target.Cols) *
                                                   Wanted.capacity() * EntryBytes);
  return Found;
}

/// While other sites wait, this one keeps the room for its factors.
LIGASE_ENTRY LIGASE_OUTLINE void __ligase_add_waiting(Context *Ctx, Index Site) {
  WaitingSums *&All = Ctx->root().Waiting;
  if (!All)
    return;
  bool IsNeeded = false;
  for (WaitingSum *Each = All->Known; Each != All->Known + All->Count; ++Each)
    if (Each->Site != Site)
      IsNeeded |= Each->Site >= 0 && (Each->Rank > 0 || !Each->Factors);
    else if (Each->Rank > 0)
      Each->Add(*Ctx, *Each);
    else if (!Each->Factors)
      Each->Site = -1;
  if (IsNeeded)
    return;
  Context Arena = All->Arena;
  All = nullptr;
  Arena.close();
}

} // namespace ligase::rt

#include "handles/Unseen.h"

#include <stdlib.h>
#include <string.h>

namespace ligase::rt {

/// The ranges that a request guards. One that is dropped for want of room counts as written.
struct GuardedRanges {
  static constexpr int Room = 64;

  /// The hull of all.
  uintptr_t Low, High;
  /// One that is not in use begins at 0.
  uintptr_t Begin[Room], End[Room];
  int Dropped;

  /// Threads may call this at once.
  LIGASE_OUTLINE void breach(uintptr_t Address, bool IsAnywhere) {
    for (int At = 0; At < Room; ++At)
      if (const uintptr_t First = __atomic_load_n(&Begin[At], __ATOMIC_RELAXED);
          First && (IsAnywhere || First == Address || (First < Address && Address < End[At])))
        __atomic_store_n(&Begin[At], 0, __ATOMIC_RELAXED);
  }
};

LIGASE_ENTRY Index __ligase_run_unseen(Index (*Run)(const void *), const void *Data) {
  return Run(Data);
}

LIGASE_ENTRY void *__ligase_find_unseen(void *(*Run)(const void *), const void *Data) {
  return Run(Data);
}

LIGASE_INLINE_ENTRY void __ligase_change_unseen(const void *) {}

LIGASE_INLINE_ENTRY void __ligase_renew(void *Address, Index Bytes, bool, bool Clears) {
  if (Clears && Address)
    memset(Address, 0, size_t(Bytes));
}

LIGASE_INLINE_ENTRY bool __ligase_sees_all() { return true; }

/// Nothing is guarded from within a parallel region, where another thread may be writing.
LIGASE_ENTRY void __ligase_guard_bytes(Context *Ctx, const void *Address, Index Bytes) {
  if (!Ctx || Ctx->Parent)
    return;
  if (!Ctx->Guarded)
    Ctx->Guarded = static_cast<GuardedRanges *>(calloc(1, sizeof(GuardedRanges)));
  if (GuardedRanges *All = Ctx->Guarded) {
    All->breach(reinterpret_cast<uintptr_t>(Address), false);
    int Free = 0;
    while (Free < GuardedRanges::Room && All->Begin[Free])
      ++Free;
    if (Free == GuardedRanges::Room)
      Free = All->Dropped = (All->Dropped + 1) % GuardedRanges::Room;
    All->Begin[Free] = reinterpret_cast<uintptr_t>(Address);
    All->End[Free] = All->Begin[Free] + uintptr_t(Bytes);
    All->Low = UINTPTR_MAX, All->High = 0;
    for (int At = 0; At < GuardedRanges::Room; ++At)
      if (All->Begin[At] && All->Begin[At] < All->End[At]) {
        All->Low = All->Begin[At] < All->Low ? All->Begin[At] : All->Low;
        All->High = All->End[At] > All->High ? All->End[At] : All->High;
      }
  }
}

LIGASE_ENTRY bool __ligase_are_intact(Context *Ctx, const void *Address) {
  if (!Ctx)
    return true;
  GuardedRanges *All = Ctx->root().Guarded;
  for (int At = 0; All && Address && At < GuardedRanges::Room; ++At)
    if (__atomic_load_n(&All->Begin[At], __ATOMIC_RELAXED) == reinterpret_cast<uintptr_t>(Address))
      return true;
  return false;
}

LIGASE_ENTRY void __ligase_breach_guard(Context *Ctx, const void *Written, bool IsAnywhere) {
  const auto Address = reinterpret_cast<uintptr_t>(Written);
  if (GuardedRanges *All = Ctx->root().Guarded;
      All && (IsAnywhere || (All->Low <= Address && Address < All->High)))
    All->breach(Address, IsAnywhere);
}

} // namespace ligase::rt

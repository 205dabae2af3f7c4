// Shadows for memory that came without one, and whose size nobody knows.
//
// A window is a stretch of address space that lies a fixed distance from a stretch of the
// program's. It is several times as large as the machine's memory, but only the megabytes that a
// request touches are mapped. The request marks each card of 256 bytes before it uses it, and
// clears those cards when it ends. Windows are kept for later requests, so the steady state makes
// no system call.
#ifndef LIGASE_RUNTIME_SHADOWS_SHADOWWINDOWS_H
#define LIGASE_RUNTIME_SHADOWS_SHADOWWINDOWS_H

#include "tape/Context.h"

namespace ligase::rt {

/// What the windows of a tape held when its forward sweep ended.
struct SavedCards;

/// A tape holds addresses in its windows, but leaves them to others until its reverse sweep.
struct RestingWindows {
  WindowSet *Set = nullptr;
  SavedCards *Cards = nullptr;
};

bool isInWindow(Context &Ctx, const void *Shadow);
/// Whether the windows hold nothing for these bytes of the program's. The shadow of a float is zero
/// until the reverse sweep, so with `HoldsFloats` the request must not have touched them at all.
bool isBlank(Context &Ctx, const char *Primal, size_t Bytes, bool HoldsFloats);
/// Clears the windows of a request, and leaves them to the next.
void releaseWindows(Context &Ctx);
/// The same, but what they held is kept on the tape.
RestingWindows suspendWindows(Context &Ctx);
/// Calls `Run(Data)` with the windows as they were.
void withWindows(Context &Ctx, RestingWindows Resting, void (*Run)(void *), void *Data);
/// Unmaps the windows that no request and no tape is using.
void dropIdleWindows();

LIGASE_ENTRY char *__ligase_window_of(Context *Ctx, Index Lane, char *Primal);
LIGASE_ENTRY void __ligase_touch_windows(Context *Ctx, char *First, Index Bytes, Index Step,
                                         Index Count);
/// Takes a range that has been touched off the record, and returns it. Null if there is none left.
LIGASE_ENTRY char *__ligase_next_touched(Context *Ctx);
/// The length of that range.
LIGASE_ENTRY size_t __ligase_touched_bytes(Context *Ctx);

} // namespace ligase::rt

#endif

// The shadows that a request makes for itself, and their release.
#include "shadows/ShadowWindows.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

namespace ligase::rt {

/// A global whose shadow in one lane is the caller's.
struct BoundGlobal {
  BoundGlobal *Next;
  Index Lane;
  char *Begin, *Shadow;
  size_t Bytes;
};

/// What stands before a shadow that one temporary after another may have.
struct SpareShadow {
  SpareShadow *Next;
  /// Its size and its group.
  size_t Key;
};

namespace {

constexpr unsigned GroupBits = 16, BucketBits = 6;

SpareShadow *&bucketFor(Context &Ctx, size_t Key) {
  return Ctx.Spares[Key * 0x9E3779B97F4A7C15U >> (64 - BucketBits)];
}

/// Looks a little way past the shadows of other sizes, and then makes a new one.
LIGASE_OUTLINE void *findSpare(Context &Ctx, size_t Bytes, size_t Key) {
  if (!Ctx.Spares) {
    Ctx.Spares = Ctx.allocateArray<SpareShadow *>(1 << BucketBits);
    memset(static_cast<void *>(Ctx.Spares), 0, sizeof(SpareShadow *) << BucketBits);
  }
  SpareShadow **Link = &bucketFor(Ctx, Key);
  for (int Tries = 0; Tries < 8 && *Link; ++Tries, Link = &(*Link)->Next)
    if (SpareShadow *Found = *Link; Found->Key == Key) {
      *Link = Found->Next;
      return Found + 1;
    }
  auto *Made = static_cast<SpareShadow *>(Ctx.allocate(sizeof(SpareShadow) + Bytes));
  Made->Key = Key;
  return memset(static_cast<void *>(Made + 1), 0, Bytes);
}

} // namespace

/// Gives a global the shadow that the caller passed with it.
LIGASE_ENTRY void __ligase_bind_global(Context *Ctx, char *Shadow, Index Lane, char *Global,
                                       size_t Bytes) {
  auto *New = Ctx->allocateArray<BoundGlobal>(1);
  New->Next = Ctx->Bound, New->Lane = Lane, New->Begin = Global, New->Shadow = Shadow;
  New->Bytes = Bytes;
  Ctx->Bound = New;
}

/// The shadow of memory that came without one.
LIGASE_ENTRY LIGASE_OUTLINE char *__ligase_shadow_of(Context *Ctx, Index Lane, char *Primal) {
  for (const BoundGlobal *Each = Ctx->root().Bound; Each; Each = Each->Next)
    if (const auto At = size_t(Primal - Each->Begin); Each->Lane == Lane && At < Each->Bytes)
      return Each->Shadow + At;
  return __ligase_window_of(Ctx, Lane, Primal);
}

LIGASE_INLINE_ENTRY char *__ligase_shadow_or_made(Context *Ctx, Index Lane, char *Shadow,
                                                  char *Primal) {
  return __builtin_expect(Shadow && Shadow != Primal, 1) ? Shadow
                                                         : __ligase_shadow_of(Ctx, Lane, Primal);
}

/// The sweep is about to use `Count` ranges of a shadow, each `Step` bytes after the one before.
LIGASE_INLINE_ENTRY void __ligase_touch(Context *Ctx, char *Shadow, Index Bytes, Index Step,
                                        Index Count) {
  if (reinterpret_cast<uintptr_t>(Ctx->Parent) | reinterpret_cast<uintptr_t>(Ctx->Windows))
    __ligase_touch_windows(Ctx, Shadow, Bytes, Step, Count);
}

/// Clears the windows in code that an outer derivative can read.
LIGASE_ENTRY void __ligase_wipe_windows(Context *Ctx) {
  while (char *Begin = __ligase_next_touched(Ctx))
    memset(Begin, 0, __ligase_touched_bytes(Ctx));
}

/// Clears a shadow that the user's allocator has just returned.
LIGASE_INLINE_ENTRY void __ligase_clear_block(void *Block, size_t Bytes) {
  if (!Block && Bytes > 0)
    stop("out of memory for a shadow of %zu bytes", Bytes);
  memset(Block, 0, Bytes);
}

/// A zeroed shadow, which may have been that of an earlier temporary of the same group.
LIGASE_INLINE_ENTRY void *__ligase_take_spare(Context *Ctx, size_t Bytes, size_t Group) {
  const size_t Key = Bytes << GroupBits | Group % (1 << GroupBits);
  SpareShadow *First = Ctx->Spares ? bucketFor(*Ctx, Key) : nullptr;
  if (!First || First->Key != Key)
    return findSpare(*Ctx, Bytes, Key);
  bucketFor(*Ctx, Key) = First->Next;
  return First + 1;
}

LIGASE_INLINE_ENTRY void __ligase_give_spare(Context *Ctx, SpareShadow *Shadow) {
  SpareShadow *&First = bucketFor(*Ctx, Shadow[-1].Key);
  Shadow[-1].Next = First;
  First = Shadow - 1;
}

/// The primal block is being freed, if there is one.
LIGASE_INLINE_ENTRY void __ligase_release_spare(Context *Ctx, SpareShadow *Shadow, void *Primal) {
  if (Primal && Shadow && Shadow != Primal)
    __ligase_give_spare(Ctx, Shadow);
}

LIGASE_INLINE_ENTRY void __ligase_clear_spare(SpareShadow *Shadow) {
  memset(static_cast<void *>(Shadow), 0, Shadow[-1].Key >> GroupBits);
}

/// Whether the shadow of a block that is being freed came from an allocator. `Owner` has the tape,
/// which an outer derivative may have taken over from `Ctx`. Forward mode has none.
LIGASE_ENTRY bool __ligase_is_allocated(Context *Owner, Context *Ctx, char *Shadow, char *Primal) {
  if (!Primal || !Shadow || Shadow == Primal)
    return false;
  if (Owner) {
    const Holding Lock(Owner->isWorker() ? &TapeLock : nullptr);
    if ((Owner->isWorker() ? Owner->root() : *Owner).isOnTape(Shadow))
      return false;
  }
  return !isInWindow(*Ctx, Shadow);
}

} // namespace ligase::rt

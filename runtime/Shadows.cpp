// The shadows that a request makes for itself, and their release.
#include "Context.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

namespace ligase::rt {

/// The shadow that a context has made, in one lane, for the addresses from `Begin` to `End`.
struct MadeShadow {
  MadeShadow *Next;
  Index Lane;
  uintptr_t Begin, End, Displacement;
  bool IsWindow = false;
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

/// Windows of address space stand in for shadows of unknown size. Their pages are zero, and cost
/// nothing until they are touched. One reaches twice as far as the addresses that it answers for,
/// which leaves room for a block that begins inside and ends outside. No block is larger than the
/// machine's memory.
uintptr_t windowReach() {
  struct sysinfo Machine = {};
  sysinfo(&Machine);
  uintptr_t Reach = uintptr_t(1) << 30;
  while (Reach < (Machine.totalram + Machine.totalswap) * Machine.mem_unit)
    Reach *= 2;
  return Reach;
}

void unmapWindow(void *Window, void *Bytes) { munmap(Window, reinterpret_cast<uintptr_t>(Bytes)); }

/// Earlier entries take precedence, so that an address keeps its shadow.
void record(Context &Ctx, const MadeShadow &Made) {
  MadeShadow **Last = &Ctx.Shadows;
  while (*Last)
    Last = &(*Last)->Next;
  auto *Entry = Ctx.allocateArray<MadeShadow>(1);
  *Entry = Made;
  __atomic_store_n(Last, Entry, __ATOMIC_RELEASE);
}

const MadeShadow *madeShadowAt(Context &Ctx, Index Lane, const char *Primal) {
  const auto Address = reinterpret_cast<uintptr_t>(Primal);
  const MadeShadow *Known = __atomic_load_n(&Ctx.root().Shadows, __ATOMIC_ACQUIRE);
  while (Known && (Known->Lane != Lane || Address - Known->Begin >= Known->End - Known->Begin))
    Known = __atomic_load_n(&Known->Next, __ATOMIC_ACQUIRE);
  return Known;
}

} // namespace

void Context::clearWindows() {
  for (const MadeShadow *Each = Shadows; Each; Each = Each->Next)
    if (const uintptr_t Span = Each->End - Each->Begin; Each->IsWindow)
      madvise(reinterpret_cast<void *>(Each->Begin + Each->Displacement - Span / 2), 2 * Span,
              MADV_DONTNEED);
}

/// Gives a global the shadow that the caller passed with it.
LIGASE_ENTRY void __ligase_bind_global(Context *Ctx, char *Shadow, Index Lane, char *Global,
                                       size_t Bytes) {
  const auto Begin = reinterpret_cast<uintptr_t>(Global);
  record(*Ctx, {nullptr, Lane, Begin, Begin + Bytes, reinterpret_cast<uintptr_t>(Shadow) - Begin});
}

/// Gives a global a zeroed shadow for the rest of the request.
LIGASE_ENTRY void __ligase_shadow_global(Context *Ctx, Index Lane, char *Global, size_t Bytes) {
  constexpr size_t Alignment = 64;
  char *Block = static_cast<char *>(memset(Ctx->allocate(Bytes + Alignment), 0, Bytes + Alignment));
  const uintptr_t Skipped =
      (reinterpret_cast<uintptr_t>(Global) - reinterpret_cast<uintptr_t>(Block)) % Alignment;
  __ligase_bind_global(Ctx, Block + Skipped, Lane, Global, Bytes);
}

/// The shadow of memory that the caller neither marked nor shadowed.
LIGASE_ENTRY LIGASE_OUTLINE char *__ligase_shadow_of(Context *Ctx, Index Lane, char *Primal) {
  if (!Primal)
    return nullptr;
  if (const MadeShadow *Known = madeShadowAt(*Ctx, Lane, Primal))
    return Primal + Known->Displacement;
  const Holding Lock(Ctx->isWorker() ? &TapeLock : nullptr);
  // Another thread of the region may have come first.
  if (const MadeShadow *Known = madeShadowAt(*Ctx, Lane, Primal))
    return Primal + Known->Displacement;
  static uintptr_t KnownReach;
  uintptr_t Reach = __atomic_load_n(&KnownReach, __ATOMIC_RELAXED);
  if (Reach == 0)
    __atomic_store_n(&KnownReach, Reach = windowReach(), __ATOMIC_RELAXED);
  void *Window = mmap(nullptr, 4 * Reach, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Window == MAP_FAILED)
    stop("no address space is left to shadow the memory at %p; pass that memory to the request "
         "with enzyme_dup and a shadow",
         static_cast<void *>(Primal));
  Ctx->root().defer(unmapWindow, Window, reinterpret_cast<void *>(4 * Reach));
  const uintptr_t Centre = reinterpret_cast<uintptr_t>(Primal) & ~uintptr_t(0xFFF);
  const uintptr_t Displacement = reinterpret_cast<uintptr_t>(Window) + 2 * Reach - Centre;
  record(Ctx->root(), {nullptr, Lane, Centre - Reach, Centre + Reach, Displacement, true});
  return Primal + Displacement;
}

LIGASE_INLINE_ENTRY char *__ligase_shadow_or_made(Context *Ctx, Index Lane, char *Shadow,
                                                  char *Primal) {
  return Shadow ? Shadow : __ligase_shadow_of(Ctx, Lane, Primal);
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
LIGASE_ENTRY bool __ligase_is_allocated(Context *Owner, Context *Ctx, Index Lane, char *Shadow,
                                        char *Primal) {
  if (!Primal || !Shadow || Shadow == Primal)
    return false;
  if (Owner) {
    const Holding Lock(Owner->isWorker() ? &TapeLock : nullptr);
    if ((Owner->isWorker() ? Owner->root() : *Owner).isOnTape(Shadow))
      return false;
  }
  const MadeShadow *Made = madeShadowAt(*Ctx, Lane, Primal);
  return !Made || Shadow != Primal + Made->Displacement;
}

/// Takes over all that another context holds, which then ends with this one.
LIGASE_ENTRY void __ligase_adopt(Context *Owner, Context *Other) {
  Context *Kept = Owner->allocateArray<Context>(1);
  *Kept = *Other;
  *Other = Context();
  Owner->defer([](void *Block, void *) { static_cast<Context *>(Block)->close(); }, Kept);
}

} // namespace ligase::rt

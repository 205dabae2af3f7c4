// The tape's chunks, and the thread's pool of spare ones.
#include "tape/Context.h"
#include "shadows/ShadowWindows.h"
#include "tape/Pages.h"

#include <new>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

extern "C" {
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
extern __attribute__((visibility("hidden"))) char __dso_handle;

// A host that leaves requests by `longjmp`, as Julia's exceptions do, defines these. It is told
// what the open requests hold, so that it can release that, and why one must stop.
__attribute__((weak)) void __ligase_host_hold(ligase::rt::Releaser Release, void *Block,
                                              void *More);
__attribute__((weak)) void __ligase_host_drop(void *Block);
__attribute__((weak)) void __ligase_host_stop(const char *Format, va_list Values);
}

namespace ligase::rt {

/// How far below a record the reverse sweep prefetches.
constexpr size_t PrefetchDistance = 2048;

struct alignas(64) Chunk {
  Chunk *Next;
  size_t Bytes;     ///< Of the whole chunk, this header included.
  size_t Serial;    ///< Its rank in the order of creation.
  const void *Home; ///< The pool of the thread that created it.
  size_t Earlier;   ///< What the chunks before it on the same tape hold.
  /// The prefetches for the first records land here. One to a page that is not mapped can cost a
  /// walk of the page tables each time, which would be most of the time of a small gradient.
  char Margin[PrefetchDistance];

  char *begin() { return reinterpret_cast<char *>(this + 1); }
  char *end() { return reinterpret_cast<char *>(this) + Bytes; }
};

struct Cleanup {
  Cleanup *Next;
  Releaser Release;
  void *Block, *More;
};

/// Spare chunks in the order of their creation. Taking the first that fits makes
/// a repeated request choose the chunks it chose before, so it creates none.
struct Pool {
  Chunk *Spare;
  size_t Created;
  /// The most bytes that one tape has held.
  size_t Peak;
  /// Those for the workers of this thread's requests, as a list by their numbers. Workers need not
  /// run on the same threads twice, and their tapes end on this one.
  Pool *FirstOfWorker, *Next;
  /// The end of its thread will free it.
  bool IsInUse;

  Chunk *take(size_t Bytes) {
    for (Chunk **Link = &Spare; *Link; Link = &(*Link)->Next)
      if (Chunk *Found = *Link; Found->Bytes - sizeof(Chunk) >= Bytes) {
        *Link = Found->Next;
        return Found;
      }
    return nullptr;
  }

  /// A tape may end on another thread, whose pool would then grow without end. And many tapes
  /// at once would make the list long.
  void put(Chunk *Unused) {
    constexpr size_t FarthestPlace = 256;
    Chunk **Link = &Spare;
    size_t Place = 0;
    for (; *Link && (*Link)->Serial < Unused->Serial && Place < FarthestPlace; ++Place)
      Link = &(*Link)->Next;
    if (Unused->Home != this || !IsInUse || Place == FarthestPlace)
      return free(Unused);
    Unused->Next = *Link;
    *Link = Unused;
  }

  void drain() {
    while (Chunk *Unused = take(0))
      free(Unused);
    while (Pool *Unused = FirstOfWorker) {
      FirstOfWorker = Unused->Next;
      Unused->drain();
      free(Unused);
    }
  }

  void use() {
    if (!IsInUse)
      __cxa_thread_atexit_impl([](void *Self) { static_cast<Pool *>(Self)->drain(); }, this,
                               &__dso_handle);
    IsInUse = true;
  }
};

/// One for each thread, shared by all the modules of a program.
inline thread_local Pool ThreadPool __asm__("__ligase_pool_v3");

void holdForHost(Releaser Release, void *Block, void *More) {
  if (__ligase_host_hold)
    __ligase_host_hold(Release, Block, More);
}

void dropFromHost(void *Block) {
  if (__ligase_host_drop)
    __ligase_host_drop(Block);
}

static void returnToPool(void *Unused, void *) { ThreadPool.put(static_cast<Chunk *>(Unused)); }

static size_t bytesOf(const Chunk *First) {
  size_t Total = 0;
  for (; First; First = First->Next)
    Total += First->Bytes;
  return Total;
}

/// A new chunk adds half of what the tape holds, so there are few of them. Its
/// size is rounded up, so that requests of slowly growing size share one.
static Chunk *createChunk(Pool &Home, size_t Bytes, size_t Held) {
  constexpr size_t Smallest = size_t(1) << 16, Largest = size_t(1) << 46;
  size_t Wanted = Bytes + sizeof(Chunk) > Held / 2 ? Bytes + sizeof(Chunk) : Held / 2;
  size_t Unit = Smallest;
  while (Unit < Wanted / 8)
    Unit *= 2;
  Wanted = (Wanted + Unit - 1) / Unit * Unit;
  void *Memory = Bytes < Largest ? aligned_alloc(alignof(Chunk), Wanted) : nullptr;
  if (!Memory)
    stop(
        "out of memory: the tape holds %zu bytes and needs %zu more. Compile with -Rpass=ligase to "
        "see what is taped and why. Then checkpoint the longest loop, have large functions "
        "recomputed, mark constant what needs no derivative, or use forward mode",
        Held, Bytes);
  preferHugePages(Memory, Wanted);
  Home.use();
  auto *Created = static_cast<Chunk *>(Memory);
  *Created = {nullptr, Wanted, Home.Created++, &Home, 0, {}};
  return Created;
}

Pool &Context::pool() const { return Source ? *Source : ThreadPool; }

Pool *Context::poolAfter(Pool *Previous) {
  Pool *&Found = Previous ? Previous->Next : pool().FirstOfWorker;
  if (!Found) {
    pool().use();
    if (Found = static_cast<Pool *>(calloc(1, sizeof(Pool))); !Found)
      stop("out of memory for the tape of a thread");
    Found->IsInUse = true;
  }
  return Found;
}

LIGASE_OUTLINE void Context::grow(size_t Bytes) {
  Chunk *Next = pool().take(Bytes);
  if (!Next)
    Next = createChunk(pool(), Bytes, bytesOf(Current));
  holdForHost(returnToPool, Next);
  const Holding Lock(isWorker() && Parent ? &TapeLock : nullptr);
  Next->Next = Current;
  Next->Earlier = ownSize();
  Current = Next;
  Cursor = Next->begin();
  Limit = Next->end();
}

void Context::notePeak() const {
  if (isWorker())
    return;
  size_t Held = 0;
  for (const Context *Each = this; Each; Each = Each->Parent)
    Held += Each->size();
  if (Held > ThreadPool.Peak)
    ThreadPool.Peak = Held;
}

LIGASE_OUTLINE void Context::shrink(char *Mark) {
  notePeak();
  while (Current && (Mark < Current->begin() || Mark > Current->end())) {
    const Holding Lock(isWorker() && Parent ? &TapeLock : nullptr);
    Chunk *Unused = Current;
    Current = Unused->Next;
    dropFromHost(Unused);
    pool().put(Unused);
  }
  Cursor = Mark;
  Limit = Current ? Current->end() : nullptr;
}

bool Context::isOnTape(const void *Address) const {
  for (Chunk *Each = Current; Each; Each = Each->Next)
    if (Address >= Each->begin() && Address <= Each->end())
      return true;
  for (const Context *Each = FirstWorker; Each; Each = Each->NextWorker)
    if (Each->isOnTape(Address))
      return true;
  return false;
}

size_t Context::ownSize() const {
  return Current ? Current->Earlier + size_t(Cursor - Current->begin()) : 0;
}

size_t Context::size() const {
  size_t Total = ownSize();
  for (const Context *Each = FirstWorker; Each; Each = Each->NextWorker)
    Total += Each->size();
  return Total;
}

void Context::copyAll(char *Image, bool IsRestoring) {
  size_t End = ownSize();
  for (Chunk *Each = Current; Each; End = Each->Earlier, Each = Each->Next) {
    char *Kept = Image + Each->Earlier;
    memcpy(IsRestoring ? Each->begin() : Kept, IsRestoring ? Kept : Each->begin(),
           End - Each->Earlier);
  }
  Image += ownSize();
  for (Context *Each = FirstWorker; Each; Image += Each->size(), Each = Each->NextWorker)
    Each->copyAll(Image, IsRestoring);
}

void Context::defer(Releaser Release, void *Block, void *More) {
  auto *Entry = allocateArray<Cleanup>(1);
  *Entry = {Cleanups, Release, Block, More};
  Cleanups = Entry;
  holdForHost(Release, Block, More);
}

LIGASE_OUTLINE void Context::cleanUp() {
  notePeak();
  if (Windows)
    releaseWindows(*this);
  if (Forms)
    releaseFormReads(*this);
  free(Guarded);
  Guarded = nullptr;
  for (Pool *Home = nullptr; FirstWorker; FirstWorker = FirstWorker->NextWorker) {
    FirstWorker->Source = Home = poolAfter(Home);
    FirstWorker->close();
  }
  for (; Cleanups; Cleanups = Cleanups->Next) {
    dropFromHost(Cleanups->Block);
    Cleanups->Release(Cleanups->Block, Cleanups->More);
  }
}

LIGASE_OUTLINE void stop(const char *Format, ...) {
  va_list Values;
  va_start(Values, Format);
  if (__ligase_host_stop)
    __ligase_host_stop(Format, Values);
  fflush(stdout);
  fputs("ligase: ", stderr);
  vfprintf(stderr, Format, Values);
  fputc('\n', stderr);
  va_end(Values);
  abort();
}

// GVN does not see through a copy from a temporary, so after an assignment a derivative that has no
// tape would keep its context.
LIGASE_INLINE_ENTRY void __ligase_open(Context *Ctx) { new (Ctx) Context; }

LIGASE_INLINE_ENTRY void __ligase_close(Context *Ctx) { Ctx->close(); }

LIGASE_INLINE_ENTRY void *__ligase_allocate(Context *Ctx, size_t Bytes) {
  Bytes = (Bytes + TapeAlignment - 1) & ~size_t(TapeAlignment - 1);
  if (__builtin_expect(Bytes > size_t(Ctx->Limit - Ctx->Cursor), 0))
    Ctx->grow(Bytes);
  char *Block = Ctx->Cursor;
  Ctx->Cursor += Bytes;
  return Block;
}

LIGASE_INLINE_ENTRY void *__ligase_allocate_aligned(Context *Ctx, size_t Bytes, size_t Alignment) {
  if (Alignment <= TapeAlignment)
    return Ctx->allocate(Bytes);
  char *Block = Ctx->allocateArray<char>(Index(Bytes + Alignment));
  return Block + (-reinterpret_cast<uintptr_t>(Block) & (Alignment - 1));
}

/// The processor cannot foresee a walk from record to record, but older ones lie lower. So
/// for each record that the reverse sweep reaches, it fetches as many bytes from below. A
/// long array is a stream, which the processor finds by itself.
LIGASE_INLINE_ENTRY void __ligase_prefetch(const char *Record, size_t Bytes) {
  constexpr size_t Longest = 8192, Line = 64;
  const uintptr_t Below = reinterpret_cast<uintptr_t>(Record) - PrefetchDistance;
  size_t Done = 0;
#pragma clang loop unroll(disable)
  do
    __builtin_prefetch(reinterpret_cast<const char *>(Below - Done));
  while ((Done += Line) < (Bytes < Longest ? Bytes : Longest));
}

LIGASE_INLINE_ENTRY char *__ligase_mark(Context *Ctx) { return Ctx->Cursor; }

LIGASE_INLINE_ENTRY void __ligase_rewind(Context *Ctx, char *Mark) {
  if (Mark != Ctx->Cursor)
    Ctx->shrink(Mark);
}

LIGASE_ENTRY void __ligase_defer(Context *Ctx, Releaser Release, void *Block, void *More) {
  if (Block)
    Ctx->defer(Release, Block, More);
}

LIGASE_ENTRY size_t __ligase_peak() { return ThreadPool.Peak; }

LIGASE_ENTRY void __ligase_drain() {
  ThreadPool.drain();
  ThreadPool.Peak = 0;
  dropIdleWindows();
}

LIGASE_ENTRY void __ligase_trap(const char *Message) { stop("%s", Message); }

} // namespace ligase::rt

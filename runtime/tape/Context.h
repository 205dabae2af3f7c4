// What one request owns while it runs: its tape, and all that ends with it.
#ifndef LIGASE_RUNTIME_TAPE_CONTEXT_H
#define LIGASE_RUNTIME_TAPE_CONTEXT_H

#include "Interface.h"
#include "tape/Waiting.h"

#include <stddef.h>

#define LIGASE_INLINE inline __attribute__((always_inline))
#define LIGASE_INLINE_LAMBDA __attribute__((always_inline))
#define LIGASE_OUTLINE __attribute__((noinline))
/// A function that the pass calls by name.
#define LIGASE_ENTRY extern "C"
#define LIGASE_INLINE_ENTRY extern "C" __attribute__((always_inline))

namespace ligase::rt {

struct Chunk;
struct Cleanup;
struct Epilogue;
struct FactorGroup;
struct SavedOperands;
struct BoundGlobal;
struct FormReads;
struct GuardedRanges;
struct LeakedFile;
struct RouteLog;
struct WindowSet;
struct Pool;
struct SpareShadow;
struct WaitingSums;

struct Context;

// Rules reach the tape through calls, so that an outer derivative sees each allocation as one.
// The pass inlines them afterwards.
LIGASE_ENTRY __attribute__((malloc)) void *__ligase_allocate(Context *Ctx, size_t Bytes);
LIGASE_ENTRY void *__ligase_allocate_aligned(Context *Ctx, size_t Bytes, size_t Alignment);
LIGASE_ENTRY __attribute__((pure)) char *__ligase_mark(Context *Ctx);
LIGASE_ENTRY void __ligase_rewind(Context *Ctx, char *Mark);

/// From now on the request's factors jitter, for a spectrum whose reals have `Bytes` bytes.
LIGASE_ENTRY void __ligase_start_jitter(Context *Ctx, Index Bytes);
/// The most that stands for a factor of zero that jitters, or 0 while none does.
LIGASE_ENTRY __attribute__((pure)) double __ligase_trace_of_jitter(Context *Ctx, Index IsSingle);

/// Releases `Block`. `More` holds the other arguments of the call that this stands for.
using Releaser = void (*)(void *Block, void *More);

/// The tape is an arena. Its records never move and refer to each other by
/// address, so a sweep follows pointers and nothing is popped.
struct Context {
  char *Cursor = nullptr;
  char *Limit = nullptr;
  Chunk *Current = nullptr;
  Cleanup *Cleanups = nullptr;
  FactorGroup *Factors = nullptr;
  SavedOperands *Saved = nullptr;
  BoundGlobal *Bound = nullptr;
  WindowSet *Windows = nullptr;
  RouteLog *Routes = nullptr;
  LeakedFile *Leaked = nullptr;
  FormReads *Forms = nullptr;
  GuardedRanges *Guarded = nullptr;
  Epilogue *Left = nullptr;
  WaitingSums *Waiting = nullptr;
  /// An active value may be in memory as text or bytes.
  bool HasLooseValues = false;
  /// Since then, an indirect call has reached code that is out of sight.
  bool HasLooseValuesOutOfSight = false;
  /// The sizes of the reals, as bits, in which a spectrum has had close values. See
  /// linalg/Jitter.h.
  uint8_t CloseSpectra = 0;
  uint16_t JitteredArrays = 0;
  /// A recursive sweep whose frame lies below this asks how much stack there is.
  uintptr_t StackFloor = UINTPTR_MAX;
  SpareShadow **Spares = nullptr;
  /// The context that this one is a part of, while a step is replayed or a region runs.
  Context *Parent = nullptr;
  /// The contexts of its regions' threads, as a list by their numbers.
  Context *FirstWorker = nullptr, *NextWorker = nullptr;
  /// Where a worker gets its chunks.
  Pool *Source = nullptr;

  LIGASE_INLINE void *allocate(size_t Bytes) { return __ligase_allocate(this, Bytes); }

  template <class T> LIGASE_INLINE T *allocateArray(Index Count) {
    return static_cast<T *>(allocate(size_t(Count) * sizeof(T)));
  }

  LIGASE_INLINE char *mark() { return __ligase_mark(this); }
  /// Gives back what was allocated since `Mark`.
  LIGASE_INLINE void rewind(char *Mark) { __ligase_rewind(this, Mark); }

  /// The request's own context.
  LIGASE_INLINE Context &root() {
    Context *Outermost = this;
    while (Outermost->Parent)
      Outermost = Outermost->Parent;
    return *Outermost;
  }

  bool isWorker() const { return Source; }
  /// The pool for its first worker, or for the one after that of `Previous`.
  Pool *poolAfter(Pool *Previous);

  // These three take in the tapes of its workers.

  bool isOnTape(const void *Address) const;
  /// The bytes that are in use.
  size_t size() const;
  /// Copies all of them to `Image`, or with `IsRestoring` back from there.
  void copyAll(char *Image, bool IsRestoring);

  /// Calls `Release(Block, More)` when the request ends.
  void defer(Releaser Release, void *Block, void *More = nullptr);

  /// Runs what was deferred and hands the tape back to this thread's pool.
  LIGASE_INLINE void close() {
    if (Cleanups || FirstWorker || Windows || Forms || Guarded)
      cleanUp();
    rewind(nullptr);
  }

  // The slow halves of `allocate`, `rewind` and `close`.
  void grow(size_t Bytes);
  void shrink(char *Mark);
  void cleanUp();

private:
  Pool &pool() const;
  size_t ownSize() const;
  void notePeak() const;
};

/// Guards what one thread of a request may read of another's context: its chunks and its workers.
inline SpinLock TapeLock __asm__("__ligase_tape_lock");

static_assert(sizeof(Context) <= ContextWords * sizeof(void *));

/// A host that may leave a request by `longjmp` is told what it must then release, and when no
/// more.
void holdForHost(Releaser Release, void *Block, void *More = nullptr);
void dropFromHost(void *Block);

void releaseFormReads(Context &Ctx);

/// Prints the message and ends the program.
[[noreturn]] __attribute__((format(printf, 1, 2))) void stop(const char *Format, ...);

} // namespace ligase::rt

#endif

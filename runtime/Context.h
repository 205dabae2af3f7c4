// What one request owns while it runs: its tape, and all that ends with it.
#ifndef LIGASE_RUNTIME_CONTEXT_H
#define LIGASE_RUNTIME_CONTEXT_H

#include "Interface.h"

#include <stddef.h>

#define LIGASE_INLINE inline __attribute__((always_inline))
#define LIGASE_OUTLINE __attribute__((noinline))
/// A function that the pass calls by name.
#define LIGASE_ENTRY extern "C"
#define LIGASE_INLINE_ENTRY extern "C" __attribute__((always_inline))

namespace ligase::rt {

struct Chunk;
struct Cleanup;
struct FactorGroup;
struct SavedOperands;
struct MadeShadow;
struct SpareShadow;

/// The tape is an arena. Its records never move and refer to each other by
/// address, so a sweep follows pointers and nothing is popped.
struct Context {
  char *Cursor = nullptr;
  char *Limit = nullptr;
  Chunk *Current = nullptr;
  Cleanup *Cleanups = nullptr;
  FactorGroup *Factors = nullptr;
  SavedOperands *Saved = nullptr;
  MadeShadow *Shadows = nullptr;
  SpareShadow **Spares = nullptr;

  LIGASE_INLINE void *allocate(size_t Bytes) {
    Bytes = (Bytes + TapeAlignment - 1) & ~size_t(TapeAlignment - 1);
    if (__builtin_expect(Bytes > size_t(Limit - Cursor), 0))
      grow(Bytes);
    char *Block = Cursor;
    Cursor += Bytes;
    return Block;
  }

  template <class T> LIGASE_INLINE T *allocateArray(Index Count) {
    return static_cast<T *>(allocate(size_t(Count) * sizeof(T)));
  }

  /// Gives back what was allocated since `Cursor` was `Mark`.
  LIGASE_INLINE void rewind(char *Mark) {
    if (Mark != Cursor)
      shrink(Mark);
  }

  bool isOnTape(const void *Address) const;

  /// Calls `Release(Block)` when the request ends.
  void defer(void (*Release)(void *), void *Block);

  /// Runs what was deferred and hands the tape back to this thread's pool.
  void close();

private:
  void grow(size_t Bytes);
  void shrink(char *Mark);
};

static_assert(sizeof(Context) <= ContextWords * sizeof(void *));

/// Prints the message and ends the program.
[[noreturn]] __attribute__((format(printf, 1, 2))) void stop(const char *Format, ...);

} // namespace ligase::rt

#endif

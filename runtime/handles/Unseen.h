// How a model leaves work to code that no derivative sees, and says what that code has done.
//
// Such code is a library, or a part of the runtime that builds a linear map. It may read anything.
// The model must name all that it writes, and then gives the floats there their derivatives.
// lib/Handlers/Unseen/ has the meaning of these calls.
#ifndef LIGASE_HANDLES_UNSEEN_H
#define LIGASE_HANDLES_UNSEEN_H

#include "handles/Handles.h"

#include <type_traits>

namespace ligase::rt {

// These stay calls through every level of differentiation.

LIGASE_ENTRY Index __ligase_run_unseen(Index (*Run)(const void *), const void *Data);
/// What it returns is memory that came without a shadow.
LIGASE_ENTRY void *__ligase_find_unseen(void *(*Run)(const void *), const void *Data);
/// Unseen code writes or frees the block at `Address`, where no derivative is lost by that.
LIGASE_ENTRY void __ligase_change_unseen(const void *Address);
/// Unseen code has made or overwritten these bytes, so they are constant. They are set to zero if
/// `Clears`.
LIGASE_ENTRY void __ligase_renew(void *Address, Index Bytes, bool HasAddresses, bool Clears);
/// Whether only calls that have models can reach a library's objects, until every derivative has
/// ended.
LIGASE_ENTRY bool __ligase_sees_all();
/// From now on each derivative looks out for writes to these bytes. `Ctx` is null in a model.
LIGASE_ENTRY void __ligase_guard_bytes(Context *Ctx, const void *Address, Index Bytes);
/// Whether every derivative has guarded the bytes at `Address`, and has seen no write since.
LIGASE_ENTRY bool __ligase_are_intact(Context *Ctx, const void *Address);

/// Whether these bytes may have a derivative at any level. `Ctx` is null in a model.
LIGASE_ENTRY bool __ligase_is_shadow_used(Context *Ctx, const void *Address, Index Bytes);

/// Returns `Run()`, which is nothing, an integer or a pointer.
template <class Work> LIGASE_INLINE auto unseen(Work Run) {
  using Result = decltype(Run());
  if constexpr (std::is_pointer_v<Result>)
    return static_cast<Result>(__ligase_find_unseen(
        [](const void *Of) -> void * { return (*static_cast<const Work *>(Of))(); }, &Run));
  else
    return Result(__ligase_run_unseen(
        [](const void *Of) -> Index {
          if constexpr (std::is_void_v<Result>)
            return (*static_cast<const Work *>(Of))(), 0;
          else
            return Index((*static_cast<const Work *>(Of))());
        },
        &Run));
}

template <class... Blocks> LIGASE_INLINE void changes(Blocks *...Each) {
  (__ligase_change_unseen(static_cast<const void *>(Each)), ...);
}

template <class T> LIGASE_INLINE void renew(T *First, Index Count = 1) {
  __ligase_renew(First, First ? Count * Index(sizeof(T)) : 0, std::is_class_v<T>, false);
}

/// Notes that a model knows the library's object at `Key`.
LIGASE_INLINE void trust(const void *Key) { __ligase_guard_bytes(nullptr, Key, 0); }
/// Whether it has been trusted in this request, and no unseen code can have replaced it.
LIGASE_INLINE bool isTrusted(const void *Key) {
  return __ligase_sees_all() && __ligase_are_intact(nullptr, Key);
}

/// `To` keeps its values, and its derivative gains M times that of `From`. `Make()` returns the map
/// M, with one user, or null for none.
template <class Maker>
LIGASE_INLINE void addDerivative(const double *From, double *To, Maker Make) {
  if (LinearMap *Map = unseen(Make)) {
    __ligase_apply_map(Map, MapUse::NewArrays, const_cast<double *>(From), To, sizeof(double));
    unseen([=] { release(Map); });
  }
}

} // namespace ligase::rt

#endif

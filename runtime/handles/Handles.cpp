#include "handles/Handles.h"

#include <pthread.h>

namespace ligase::rt {

struct HandleTable {
  static constexpr size_t Buckets = 509;

  pthread_mutex_t Lock = PTHREAD_MUTEX_INITIALIZER;
  Handle *First[Buckets] = {};
};

/// Shared by all the threads and modules of a program. The pass knows it by its name.
constinit inline HandleTable Handles __asm__(LIGASE_HANDLE_TABLE);

/// Calls `Visit` under the lock, with the link that leads to the handle or ends its list.
template <class Visitor> static Handle *withLinkTo(void *Key, Visitor Visit) {
  pthread_mutex_lock(&Handles.Lock);
  Handle **Link = &Handles.First[reinterpret_cast<uintptr_t>(Key) % HandleTable::Buckets];
  while (*Link && (*Link)->Key != Key)
    Link = &(*Link)->Next;
  Handle *Found = *Link;
  Visit(*Link);
  pthread_mutex_unlock(&Handles.Lock);
  return Found;
}

void release(Handle *Of) {
  if (Of && __atomic_sub_fetch(&Of->Users, 1, __ATOMIC_ACQ_REL) == 0)
    Of->Destroy(Of);
}

Handle *acquire(void *Key, Handle::Kind Wanted) {
  Handle *Acquired = nullptr;
  withLinkTo(Key, [&](Handle *Found) {
    if (Found && Found->Is == Wanted)
      __atomic_add_fetch(&(Acquired = Found)->Users, 1, __ATOMIC_RELAXED);
  });
  return Acquired;
}

void adopt(void *Key, Handle *Made) {
  Made->Key = Key;
  __atomic_add_fetch(&Made->Users, 1, __ATOMIC_RELAXED);
  release(withLinkTo(Key, [=](Handle *&Link) {
    Made->Next = Link ? Link->Next : nullptr;
    Link = Made;
  }));
}

LIGASE_ENTRY void __ligase_forget_handle(void *Key) {
  release(withLinkTo(Key, [](Handle *&Link) { Link = Link ? Link->Next : nullptr; }));
}

LIGASE_ENTRY void __ligase_adopt_handle(void *Key, Handle *(*Make)(void *, const void *),
                                        const void *Data) {
  __ligase_forget_handle(Key);
  if (Handle *Made = Key ? Make(Key, Data) : nullptr)
    adopt(Key, Made);
}

LIGASE_ENTRY Handle *__ligase_find_handle(void *Key) {
  Handle *Found = withLinkTo(Key, [](Handle *) {});
  const bool IsMap = Found && Found->Is == Handle::Kind::Map;
  return IsMap && static_cast<LinearMap *>(Found)->IsCurrent(Found) ? Found : nullptr;
}

/// Keeps a handle until the request ends.
LIGASE_ENTRY void __ligase_hold_handle(Context *Ctx, Handle *Kept) {
  __atomic_add_fetch(&Kept->Users, 1, __ATOMIC_RELAXED);
  Ctx->defer([](void *Held, void *) { release(static_cast<Handle *>(Held)); }, Kept);
}

LIGASE_ENTRY void __ligase_use_unseen(void (*Run)(void *, void *, void *), void *Key, void *From,
                                      void *To) {
  Run(Key, From, To);
}

LIGASE_ENTRY void __ligase_apply_map(LinearMap *Map, MapUse Use, void *From, void *To, Index) {
  if (Use != MapUse::Planned && (Use == MapUse::Adjoint ? From : To))
    Map->Apply(Map, Use, From, To);
}

LIGASE_ENTRY void __ligase_contract_form(TrilinearForm *Form, Index Length, bool Computes,
                                         Index ToAxis, double *To, Index LeftAxis, double *Left,
                                         double *Right) {
  if (!Computes || !To || !Left || !Right || areZero(Left, Length) || areZero(Right, Length))
    return;
  double *Arrays[3] = {Right, Right, Right};
  Arrays[ToAxis] = To, Arrays[LeftAxis] = Left;
  Form->Contract(Form, ToAxis, Arrays);
}

LIGASE_ENTRY Index __ligase_reach_of_map(const LinearMap *Map, MapUse Use, MapReach Asked) {
  const bool IsAdjoint = Use == MapUse::Adjoint, IsOfFrom = Asked < MapReach::FirstOfTo;
  const LinearMap::Extent Of = IsOfFrom != IsAdjoint ? Map->OfInput : Map->OfOutput;
  if (Asked == MapReach::FirstOfFrom || Asked == MapReach::FirstOfTo)
    return Of.First;
  const bool WritesFrom = Use != MapUse::Tangent && (Map->DestroysInput || Use >= MapUse::Adjoint);
  return Asked != MapReach::WrittenOfFrom || WritesFrom ? Of.Bytes : 0;
}

} // namespace ligase::rt

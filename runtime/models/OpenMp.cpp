// The calls by which libomp moves values between threads, as plain code between its barriers and in
// its critical sections.
#include "Model.h"

#include <stddef.h>

extern "C" {
void __kmpc_critical(void *Place, int Thread, void *Name);
void __kmpc_end_critical(void *Place, int Thread, void *Name);
void __kmpc_barrier(void *Place, int Thread);
}

// The compiler offers three ways to reduce. In the first, each thread updates the variables itself.

LIGASE_MODEL(int, __kmpc_reduce_nowait)(void *Place, int Thread, int, size_t, void *, void *,
                                        void *Name) {
  __kmpc_critical(Place, Thread, Name);
  return 1;
}

LIGASE_MODEL(void, __kmpc_end_reduce_nowait)(void *Place, int Thread, void *Name) {
  __kmpc_end_critical(Place, Thread, Name);
}

LIGASE_MODEL(int, __kmpc_reduce)(void *Place, int Thread, int, size_t, void *, void *, void *Name) {
  __kmpc_critical(Place, Thread, Name);
  return 1;
}

LIGASE_MODEL(void, __kmpc_end_reduce)(void *Place, int Thread, void *Name) {
  __kmpc_end_critical(Place, Thread, Name);
  __kmpc_barrier(Place, Thread);
}

/// One team at a time passes its source through a global, which has a shadow like any other. It
/// holds the lock only while all its threads are in here, since any other code may start a team
/// that needs the lock too.
LIGASE_MODEL(void, __kmpc_copyprivate)(void *Place, int Thread, size_t, void *Own,
                                       void (*Copy)(void *To, void *From), int IsSource) {
  alignas(8) static int Name[8];
  static void *Passed;
  __kmpc_barrier(Place, Thread);
  if (IsSource) {
    __kmpc_critical(Place, Thread, Name);
    Passed = Own;
  }
  __kmpc_barrier(Place, Thread);
  void *Source = Passed;
  __kmpc_barrier(Place, Thread);
  if (IsSource)
    __kmpc_end_critical(Place, Thread, Name);
  else
    Copy(Own, Source);
  __kmpc_barrier(Place, Thread);
}

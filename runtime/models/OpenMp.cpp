// OpenMP's reductions. The compiler offers libomp three ways to combine the threads' values, and
// these choose the one in plain code: each thread updates the variables in a critical section.
#include "Model.h"

#include <stddef.h>

extern "C" {
void __kmpc_critical(void *Place, int Thread, void *Name);
void __kmpc_end_critical(void *Place, int Thread, void *Name);
void __kmpc_barrier(void *Place, int Thread);
}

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

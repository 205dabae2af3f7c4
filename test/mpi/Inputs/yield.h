/* Included in every program for MPICH. On UCX it waits without ever giving up its core, so with
   more ranks than cores each message would cost a time slice. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <sched.h>

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak)) unsigned ucp_worker_progress(void *worker) {
  typedef unsigned (*progress_fn)(void *);
  static progress_fn progress;
  if (!progress)
    progress = (progress_fn)dlsym(RTLD_NEXT, "ucp_worker_progress");
  const unsigned events = progress(worker);
  if (events == 0)
    sched_yield();
  return events;
}

// Models of the calls that run a function once, so that the engine sees that function run.
//
// This file is C because an exception must pass through, and a C program has no C++ personality.
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/// The states of glibc's flag, which other threads may be using through the library.
enum { Fresh = 0, Running = 1, Done = 2 };

typedef struct {
  int *Flag;
  int Outcome;
} Attempt;

static void finish(const Attempt *Own) {
  __atomic_store_n(Own->Flag, Own->Outcome, __ATOMIC_RELEASE);
  syscall(SYS_futex, Own->Flag, FUTEX_WAKE_PRIVATE, INT_MAX);
}

int __ligase_model_pthread_once(int *Flag, void (*Run)(void)) {
  for (int Seen; !((Seen = __atomic_load_n(Flag, __ATOMIC_ACQUIRE)) & Done);)
    if (Seen != Fresh) {
      syscall(SYS_futex, Flag, FUTEX_WAIT_PRIVATE, Seen, 0);
    } else if (__atomic_compare_exchange_n(Flag, &Seen, Running, 0, __ATOMIC_ACQUIRE,
                                           __ATOMIC_ACQUIRE)) {
      Attempt Own __attribute__((cleanup(finish))) = {Flag, Fresh};
      Run();
      Own.Outcome = Done;
    }
  return 0;
}

void __ligase_model_call_once(int *Flag, void (*Run)(void)) {
  __ligase_model_pthread_once(Flag, Run);
}

/// libstdc++ leaves the function for `std::call_once` here.
extern _Thread_local void (*OnceCall)(void) __asm__("_ZSt11__once_call");

void __ligase_model___once_proxy(void) { OnceCall(); }

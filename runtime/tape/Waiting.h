// How the threads of a request wait for each other, without a library.
#ifndef LIGASE_RUNTIME_TAPE_WAITING_H
#define LIGASE_RUNTIME_TAPE_WAITING_H

#include <sched.h>
#include <time.h>

namespace ligase::rt {

/// Spins, then yields in case the other thread has no core, and in the end sleeps.
template <class Test> void waitUntil(Test IsOver) {
  constexpr unsigned Spins = 200, Yields = 100000;
  constexpr timespec Nap = {0, 50000};
  for (unsigned Tries = 0; !IsOver(); Tries += Tries < Yields)
    if (Tries == Yields)
      nanosleep(&Nap, nullptr);
    else if (Tries > Spins)
      sched_yield();
}

/// For what takes little time.
class alignas(64) SpinLock {
public:
  void acquire() {
    while (__atomic_exchange_n(&IsHeld, true, __ATOMIC_ACQUIRE))
      waitUntil([this] { return !__atomic_load_n(&IsHeld, __ATOMIC_RELAXED); });
  }
  void release() { __atomic_store_n(&IsHeld, false, __ATOMIC_RELEASE); }

private:
  bool IsHeld = false;
};

/// Holds a lock, if it is given one, to the end of the scope.
class Holding {
public:
  explicit Holding(SpinLock *Lock) : Lock(Lock) {
    if (Lock)
      Lock->acquire();
  }
  Holding(const Holding &) = delete;
  Holding &operator=(const Holding &) = delete;
  ~Holding() {
    if (Lock)
      Lock->release();
  }

private:
  SpinLock *Lock;
};

} // namespace ligase::rt

#endif

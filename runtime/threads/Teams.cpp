// Runs the sweeps of an OpenMP region on a team of threads, each with a tape of its own.
//
// A thread's reverse sweep retraces its own forward sweep, so schedules need no rules. Wherever
// threads may synchronise, the forward sweep draws a number from the team's clock. Those numbers
// order the events as they could have happened, and the reverse sweep passes them last first,
// which mirrors barriers, critical sections and locks alike.
#include "tape/Waiting.h"
#include "threads/Accumulators.h"

#include <new>
#include <pthread.h>

extern "C" {
void __kmpc_fork_call(void *Place, int Count, void (*Task)(int *, int *, void *), ...);
void __kmpc_push_num_threads(void *Place, int Thread, int Count);
int __kmpc_global_thread_num(void *Place);
void __kmpc_barrier(void *Place, int Thread);
int teamSize() __asm__("omp_get_num_threads");
int isDynamic() __asm__("omp_get_dynamic");
void setDynamic(int Is) __asm__("omp_set_dynamic");
}

namespace ligase::rt {

// An outer derivative does not look into these.

LIGASE_ENTRY LIGASE_OUTLINE void __ligase_hold_tapes(bool Holds) {
  Holds ? TapeLock.acquire() : TapeLock.release();
}

/// Gives the first `Size` workers of `Parent` their pools and their clock.
LIGASE_ENTRY LIGASE_OUTLINE void __ligase_equip_workers(Context *Parent, Index Size,
                                                        uint64_t *Clock) {
  Pool *Source = nullptr;
  for (Context *Next = Parent->FirstWorker; Size-- > 0; Next = Next->NextWorker) {
    auto &Each = *static_cast<Worker *>(Next);
    Source = Parent->poolAfter(Source);
    Each.Source = Each.Arenas[0].Source = Each.Arenas[1].Source = Source;
    Each.Clock = Parent->isWorker() ? static_cast<Worker *>(Parent)->Clock : Clock;
  }
}

LIGASE_ENTRY LIGASE_OUTLINE void __ligase_check_team(Index Size) {
  if (teamSize() != Size)
    stop("OpenMP grants %d threads to the reverse sweep of a region that ran on %td; raise "
         "OMP_THREAD_LIMIT, or run fewer threads",
         teamSize(), Size);
}

namespace {

/// Gives `Parent` this many workers, which the later regions of the request use again.
void prepareWorkers(Context &Parent, Index Size, uint64_t *Clock) {
  constexpr size_t Line = 64;
  Context **Link = &Parent.FirstWorker;
  for (Index Number = 0; Number < Size; ++Number, Link = &(*Link)->NextWorker) {
    if (!*Link) {
      auto *Hired = new (__ligase_allocate_aligned(&Parent, sizeof(Worker) + Line, Line)) Worker();
      __ligase_hold_tapes(true);
      *Link = Hired;
      __ligase_hold_tapes(false);
    }
    (*Link)->Parent = &Parent;
  }
  __ligase_equip_workers(&Parent, Size, Clock);
}

Worker &workerOf(const Context &Parent, Index Number) {
  Context *Found = Parent.FirstWorker;
  while (Number-- > 0)
    Found = Found->NextWorker;
  return *static_cast<Worker *>(Found);
}

/// One thread's sweep. `Data` holds the region's arguments.
using ThreadSweep = void (*)(Context *Own, void *Frame, void *Data);

struct Launch {
  /// That of an outermost team, on a cache line of its own.
  alignas(64) uint64_t Clock = 0;
  alignas(64) Context *Parent;
  ThreadSweep Sweep;
  void *Data;
  /// Null in forward mode.
  Team *Taped;
  size_t FrameBytes = 0;
  bool IsReady = false;

  void reverse(Index Number) const {
    Worker &Own = workerOf(*Parent, Number);
    Sweep(&Own, Taped->Frames[Number], Data);
    Own.settleAll();
  }
};

/// Only the team itself can tell how large it is.
void runForward(int *, int *Number, void *Given) {
  Launch &L = *static_cast<Launch *>(Given);
  if (*Number == 0) {
    const Index Size = teamSize();
    prepareWorkers(*L.Parent, Size, &L.Clock);
    if (L.Taped)
      *L.Taped = {Size, 0, L.Parent->allocateArray<void *>(Size)};
    __atomic_store_n(&L.IsReady, true, __ATOMIC_RELEASE);
  }
  waitUntil([&] { return __atomic_load_n(&L.IsReady, __ATOMIC_ACQUIRE); });
  Worker &Own = workerOf(*L.Parent, *Number);
  // With a chunk in hand, a rule's scratch space needs no lock.
  if (!Own.Current)
    Own.grow(0);
  L.Sweep(&Own, L.Taped ? L.Taped->Frames[*Number] = Own.allocate(L.FrameBytes) : nullptr, L.Data);
  // An inner reverse sweep may have used its accumulators.
  Own.settleAll();
}

/// A thread that stands in for one which libomp did not grant. They all wait for each other, so
/// none can do the work of two.
struct Substitute {
  const Launch &L;
  Index Number;

  /// Runs `Meanwhile`, and beside it this thread and those after it.
  template <class Work> void runBeside(Work Meanwhile) {
    if (Number == L.Taped->Size)
      return Meanwhile();
    pthread_t Thread;
    const auto Run = [](void *Self) -> void * {
      static_cast<Substitute *>(Self)->L.reverse(static_cast<Substitute *>(Self)->Number);
      return nullptr;
    };
    if (pthread_create(&Thread, nullptr, Run, this) != 0)
      stop("the reverse sweep of an OpenMP region cannot start its %td threads", L.Taped->Size);
    Substitute{L, Number + 1}.runBeside(Meanwhile);
    pthread_join(Thread, nullptr);
  }
};

void runReverse(int *, int *Number, void *Given) {
  const Launch &L = *static_cast<Launch *>(Given);
  if (*Number == 0)
    Substitute{L, teamSize()}.runBeside([&] { L.reverse(0); });
  else
    L.reverse(*Number);
}

} // namespace

/// `Frame` is null in forward mode. Otherwise it has room for a pointer.
LIGASE_ENTRY void __ligase_fork(Context *Ctx, void *Frame, void *Place, ThreadSweep Sweep,
                                void *Data, size_t FrameBytes) {
  Launch L = {0, Ctx, Sweep, Data, Frame ? Ctx->allocateArray<Team>(1) : nullptr, FrameBytes};
  __kmpc_fork_call(Place, 1, runForward, &L);
  if (!Frame)
    return;
  L.Taped->Events = L.Clock;
  __builtin_memcpy(Frame, static_cast<void *>(&L.Taped), sizeof(Team *));
}

LIGASE_ENTRY void __ligase_fork_reverse(Context *Ctx, void *Frame, void *Place, ThreadSweep Sweep,
                                        void *Data) {
  Team *Taped = nullptr;
  __builtin_memcpy(static_cast<void *>(&Taped), Frame, sizeof(Team *));
  Launch L = {Taped->Events, Ctx, Sweep, Data, Taped};
  if (Ctx->isWorker())
    static_cast<Worker *>(Ctx)->settleChanging();
  prepareWorkers(*Ctx, Taped->Size, &L.Clock);
  if (Taped->Size == 1)
    return L.reverse(0);
  __kmpc_push_num_threads(Place, __kmpc_global_thread_num(Place), int(Taped->Size));
  __kmpc_fork_call(Place, 1, runReverse, &L);
}

// An outer derivative cannot follow a `Launch`. So a sweep that has one starts its threads as the
// user's code would, and makes these calls.

/// Is called by each thread of a forward sweep, and returns its context.
LIGASE_INLINE_ENTRY Context *__ligase_join_team(Context *Parent, Team *Joined, void *Place,
                                                int Thread, int Number, bool IsTaped) {
  if (Number == 0) {
    const Index Size = teamSize();
    Joined->Size = Size, Joined->Events = 0;
    if (IsTaped)
      Joined->Frames = Parent->allocateArray<void *>(Size);
    prepareWorkers(*Parent, Size, &Joined->Events);
  }
  __kmpc_barrier(Place, Thread);
  return &workerOf(*Parent, Number);
}

/// Has the next region run on as many threads as `Taped` did. Returns what `end_team` takes.
LIGASE_INLINE_ENTRY int __ligase_recall_team(Context *Parent, Team *Taped, void *Place) {
  prepareWorkers(*Parent, Taped->Size, &Taped->Events);
  const int WasDynamic = isDynamic();
  setDynamic(0);
  __kmpc_push_num_threads(Place, __kmpc_global_thread_num(Place), int(Taped->Size));
  return WasDynamic;
}

LIGASE_INLINE_ENTRY void __ligase_end_team(int WasDynamic) { setDynamic(WasDynamic); }

/// Is called by each thread of a reverse sweep, and returns its context.
LIGASE_INLINE_ENTRY Context *__ligase_rejoin_team(Context *Parent, Team *Taped, int Number) {
  __ligase_check_team(Taped->Size);
  return &workerOf(*Parent, Number);
}

LIGASE_INLINE_ENTRY uint64_t __ligase_event(Worker *Own) {
  return __atomic_add_fetch(Own->Clock, 1, __ATOMIC_SEQ_CST);
}

/// A thread that comes next may consume what this one has added.
LIGASE_ENTRY void __ligase_event_reverse(Worker *Own, uint64_t Number) {
  Own->settleChanging();
  waitUntil([&] { return __atomic_load_n(Own->Clock, __ATOMIC_ACQUIRE) == Number; });
  __atomic_store_n(Own->Clock, Number - 1, __ATOMIC_RELEASE);
}

LIGASE_ENTRY void __ligase_check_alone(const char *Message) {
  if (teamSize() > 1)
    stop("%s", Message);
}

} // namespace ligase::rt

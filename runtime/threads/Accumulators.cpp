#include "threads/Accumulators.h"
#include "linalg/View.h"
#include "tape/Waiting.h"

namespace ligase::rt {

namespace {

/// Extents are multiples of a block, and a lock guards every 64th page of shadows.
constexpr uintptr_t Block = 64, Page = 4096, LockCount = 64;
/// Clearing and scanning this many bytes takes as long as a claim that misses.
constexpr uintptr_t CreditForMiss = 256;
/// Without a limit, a long run would in the end bridge the gap between the stack and the heap.
constexpr uintptr_t MostCredit = uintptr_t(1) << 25;

SpinLock PageLocks[LockCount];

template <class T> void addNonzero(T *__restrict To, T *__restrict Sums, size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    if (Sums[I] != 0)
      To[I] += Sums[I];
}

/// Calls `Visit` with a null pointer to the type of a group.
template <class Visitor> void withType(Index Group, Visitor Visit) {
  if (bytesInGroup(Group) == sizeof(float))
    Visit(static_cast<float *>(nullptr));
  else if (bytesInGroup(Group) == sizeof(double))
    Visit(static_cast<double *>(nullptr));
  else
    Visit(static_cast<long double *>(nullptr));
}

void add(Index Group, uintptr_t To, char *Sums, uintptr_t Bytes) {
  withType(Group, [=]<class T>(T *) {
    addNonzero(reinterpret_cast<T *>(To), reinterpret_cast<T *>(Sums), Bytes / sizeof(T));
  });
}

/// Moves the sums for a part of `From` to the shadow.
void flush(Index Group, const Accumulator &From, uintptr_t Begin, uintptr_t End) {
  for (uintptr_t Next = 0; Begin < End; Begin = Next) {
    Next = least(End, (Begin / Page + 1) * Page);
    char *Sums = From.Sums + (Begin - From.Begin);
    const Holding Lock(&PageLocks[Begin / Page % LockCount]);
    add(Group, Begin, Sums, Next - Begin);
  }
}

/// Gives the claims of one call their places.
class Placer {
public:
  Placer(Worker &Own, Index Group)
      : Arena(Own.Arenas[Group & 1]), Set(Own.Sets[Group]), Group(Group) {}

  unsigned find(uintptr_t Begin, uintptr_t End) const {
    unsigned Place = 0;
    while (Place < Set.Used && !Set.Places[Place].covers(Begin, End))
      ++Place;
    return Place;
  }

  /// `Pinned` has a bit for each place that holds an earlier claim.
  void cover(uintptr_t Begin, uintptr_t End, uint32_t &Pinned) {
    unsigned Place = find(Begin, End);
    const bool IsNew = Place == Set.Used;
    Accumulator Wanted = {Begin & -Block, ((End + Block - 1) & -Block) - (Begin & -Block), nullptr,
                          0};
    Set.Credit = least(MostCredit, Set.Credit + CreditForMiss + IsNew * Wanted.Bytes * 2);
    // A site that goes back and forth between extents is better off with one.
    if (!IsNew)
      Wanted = Set.Places[Place];
    if (const uint32_t Merged = widen(Wanted))
      Pinned &= ~Merged, Place = merge(Wanted, Merged);
    else if (IsNew)
      Place = insert(Wanted, Pinned);
    Set.Places[Place].Priority = Set.Age + 1 + Set.Places[Place].Bytes / CreditForMiss;
    Pinned |= 1U << Place;
  }

private:
  static Accumulator hull(const Accumulator &A, const Accumulator &B) {
    const uintptr_t Begin = least(A.Begin, B.Begin);
    return {Begin, greatest(A.end(), B.end()) - Begin, nullptr, 0};
  }

  /// Has `Wanted` take in what it overlaps, or else the nearest extent if there is credit for
  /// that. Returns the places of all that it then holds.
  uint32_t widen(Accumulator &Wanted) {
    const Accumulator *Nearest = nullptr;
    const auto Gap = [&](const Accumulator &To) {
      return Index(hull(To, Wanted).Bytes - To.Bytes - Wanted.Bytes);
    };
    for (const Accumulator *Each = Set.Places; Each != Set.Places + Set.Used; ++Each)
      if (Each->Bytes && !Each->covers(Wanted.Begin, Wanted.end()) &&
          (!Nearest || Gap(*Each) < Gap(*Nearest)))
        Nearest = Each;
    if (!Nearest || (Gap(*Nearest) >= 0 && hull(*Nearest, Wanted).Bytes > Set.Credit))
      return 0;
    // Room to grow keeps the cost of copying linear.
    Wanted = hull(*Nearest, Wanted);
    const uintptr_t Room = least(Nearest->Bytes / 2, Wanted.Begin) & -Block;
    if (Wanted.end() > Nearest->end())
      Wanted.Bytes += Room;
    if (Wanted.Begin < Nearest->Begin)
      Wanted.Begin -= Room, Wanted.Bytes += Room;

    uint32_t Merged = 0;
    for (unsigned Place = 0; Place < Set.Used; ++Place)
      if (const Accumulator &Each = Set.Places[Place]; Each.Bytes && Gap(Each) < 0)
        Wanted = hull(Each, Wanted), Merged |= 1U << Place;
    // The room is free, so that an extent which is walked through earns its own growth.
    Set.Credit -= least(Set.Credit, Wanted.Bytes - Nearest->Bytes - Room);
    return Merged;
  }

  char *zeros(uintptr_t Bytes) {
    return static_cast<char *>(memset(Arena.allocate(Bytes), 0, Bytes));
  }

  unsigned merge(Accumulator Whole, uint32_t Parts) {
    Whole.Sums = zeros(Whole.Bytes);
    for (unsigned Place = 0; Place < Set.Used; ++Place)
      if (Accumulator &Part = Set.Places[Place]; Parts >> Place & 1) {
        memcpy(Whole.Sums + (Part.Begin - Whole.Begin), Part.Sums, Part.Bytes);
        Part = {};
      }
    Set.Places[__builtin_ctz(Parts)] = Whole;
    return unsigned(__builtin_ctz(Parts));
  }

  /// An extent stays for about as many evictions as it would cost to make again.
  unsigned insert(Accumulator New, uint32_t Pinned) {
    unsigned Place = Set.Used;
    for (unsigned Other = 0; Other < Set.Used; ++Other)
      if (!(Pinned >> Other & 1) &&
          (Place == Set.Used || Set.Places[Other].Priority < Set.Places[Place].Priority))
        Place = Other;
    if (Set.Used < MostClaims && (Place == Set.Used || Set.Places[Place].Bytes))
      Set.Places[Place = Set.Used++] = {};
    const Accumulator &Old = Set.Places[Place];
    flush(Group, Old, Old.Begin, Old.end());
    Set.Age = greatest(Set.Age, Old.Priority);
    New.Sums = Old.Bytes < New.Bytes ? zeros(New.Bytes)
                                     : static_cast<char *>(memset(Old.Sums, 0, New.Bytes));
    Set.Places[Place] = New;
    return Place;
  }

  Context &Arena;
  AccumulatorSet &Set;
  const Index Group;
};

void settleGroups(Worker &Own, bool IsChanging) {
  if (!Own.Arenas[IsChanging].Current)
    return;
  for (Index Group = IsChanging; Group < Index(ClaimGroups); Group += 2) {
    AccumulatorSet &Set = Own.Sets[Group];
    for (Accumulator *Each = Set.Places; Each != Set.Places + Set.Used; *Each++ = {})
      flush(Group, *Each, Each->Begin, Each->end());
    Set.Used = Set.Credit = Set.Age = 0;
  }
  Own.Arenas[IsChanging].close();
}

LIGASE_INLINE Accumulator &hinted(Worker &Own, Index Group, Index Site) {
  return Own.Sets[Group].Places[Own.Hints[size_t(Site) % sizeof Own.Hints]];
}

} // namespace

void Worker::settleChanging() { settleGroups(*this, true); }

void Worker::settleAll() {
  settleGroups(*this, true);
  settleGroups(*this, false);
}

/// Whether the site's last accumulator serves again.
LIGASE_INLINE_ENTRY bool __ligase_is_covered(Worker *Own, Index Group, Index Site, char *Begin,
                                             char *End) {
  const auto First = reinterpret_cast<uintptr_t>(Begin);
  return hinted(*Own, Group, Site).covers(First, reinterpret_cast<uintptr_t>(End)) &&
         First % bytesInGroup(Group) == 0;
}

/// Makes accumulators for all of `Claims`, which hold until the thread's next call of this file.
LIGASE_ENTRY LIGASE_OUTLINE void __ligase_cover(Worker *Own, const Claim *Claims, Index Count) {
  uint32_t Pinned[ClaimGroups] = {};
  for (const Claim *Each = Claims; Each != Claims + Count; ++Each) {
    if (Each->Begin == Each->End)
      continue;
    if (Each->Begin % bytesInGroup(Each->Group) != 0)
      stop("the threads of an OpenMP region share an active number whose shadow, at %#zx, is not "
           "aligned to its size; do not pack the structure that holds it",
           size_t(Each->Begin));
    Placer(*Own, Each->Group).cover(Each->Begin, Each->End, Pinned[Each->Group]);
  }
  for (const Claim *Each = Claims; Each != Claims + Count; ++Each)
    Own->Hints[size_t(Each->Site) % sizeof Own->Hints] =
        uint8_t(Placer(*Own, Each->Group).find(Each->Begin, Each->End) % MostClaims);
}

/// Where the thread adds what is meant for `Shadow`, which the site has covered.
LIGASE_INLINE_ENTRY char *__ligase_accumulator(Worker *Own, Index Group, Index Site, char *Shadow) {
  const Accumulator &Found = hinted(*Own, Group, Site);
  return Found.Sums + (reinterpret_cast<uintptr_t>(Shadow) - Found.Begin);
}

/// Completes the shadow of what the thread wrote, which is about to be consumed.
LIGASE_ENTRY void __ligase_settle(Worker *Own, char *Shadow, Index Bytes) {
  for (Index Group = 1; Group < Index(ClaimGroups); Group += 2) {
    const uintptr_t Size = bytesInGroup(Group), Begin = reinterpret_cast<uintptr_t>(Shadow);
    const AccumulatorSet &Set = Own->Sets[Group];
    for (const Accumulator *Each = Set.Places; Each != Set.Places + Set.Used; ++Each) {
      const uintptr_t First = greatest(Each->Begin, Begin & -Size),
                      Last = least(Each->end(), (Begin + uintptr_t(Bytes) + Size - 1) & -Size);
      flush(Group, *Each, First, Last);
      if (First < Last)
        memset(Each->Sums + (First - Each->Begin), 0, Last - First);
    }
  }
}

LIGASE_ENTRY void __ligase_settle_changing(Worker *Own) { Own->settleChanging(); }

/// Between these two, the thread may add straight to any shadow.
LIGASE_ENTRY void __ligase_lock_shadows(Worker *Own) {
  Own->settleChanging();
  for (SpinLock &Each : PageLocks)
    Each.acquire();
}

LIGASE_ENTRY void __ligase_unlock_shadows(Worker *) {
  for (SpinLock &Each : PageLocks)
    Each.release();
}

} // namespace ligase::rt

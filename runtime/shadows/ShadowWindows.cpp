#include "shadows/ShadowWindows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

namespace ligase::rt {

namespace {

constexpr uintptr_t CardBytes = 256, SectionBytes = uintptr_t(1) << 20,
                    LeastReach = uintptr_t(1) << 30;
constexpr unsigned CardWords = SectionBytes / CardBytes / 64;

template <class T> T acquire(const T &Shared) { return __atomic_load_n(&Shared, __ATOMIC_ACQUIRE); }

template <class T> void release(T &Shared, T Value) {
  __atomic_store_n(&Shared, Value, __ATOMIC_RELEASE);
}

template <class T> T &create() {
  void *Memory = calloc(1, sizeof(T));
  if (!Memory)
    stop("out of memory for the record of a shadow");
  return *static_cast<T *>(Memory);
}

uintptr_t mapAt(uintptr_t Wanted, uintptr_t Bytes) {
  void *Got = mmap(reinterpret_cast<void *>(Wanted), Bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Got == MAP_FAILED)
    return 0;
  if (Wanted == 0 || reinterpret_cast<uintptr_t>(Got) == Wanted)
    return reinterpret_cast<uintptr_t>(Got);
  munmap(Got, Bytes);
  return 0;
}

[[noreturn]] void stopWithoutRoom(uintptr_t Primal) {
  stop("no address space is left to shadow the memory at %#zx; pass that memory to the request "
       "with enzyme_dup and a shadow",
       size_t(Primal));
}

} // namespace

/// A megabyte of a window that is mapped.
struct Section {
  uintptr_t Begin;
  Section *NextTouched;
  bool IsTouched;
  /// Unless it is empty, a range of the window in which code without notes may have written.
  uintptr_t LooseBegin, LooseEnd;
  uint64_t Cards[CardWords];
};

/// It answers for the addresses within `Reach` of its centre, and spans twice as far. That leaves
/// room for a block that begins inside and ends outside, since none is larger than `Reach`.
struct Window {
  Window *Next;
  Index Lane;
  uintptr_t Centre, Reach, Begin;
  /// All of it is mapped already.
  bool IsReserved;

  uintptr_t span() const { return 4 * Reach; }
  uintptr_t displacement() const { return Begin + 2 * Reach - Centre; }
  bool answersFor(uintptr_t Primal) const { return Primal - (Centre - Reach) < 2 * Reach; }
  bool contains(uintptr_t Shadow) const {
    return Shadow - Begin - tableBytes() < span() - tableBytes();
  }
  /// The window starts with a table of its sections.
  uintptr_t tableBytes() const { return span() / SectionBytes * sizeof(Section *); }
  Section *&sectionAt(uintptr_t Shadow) const {
    return reinterpret_cast<Section **>(Begin)[(Shadow - Begin) / SectionBytes];
  }

  /// Mapping its table claims a place far below the stack and the libraries, where the kernel puts
  /// nothing. Under a sanitiser or an emulator there is no such place, and the whole window is
  /// reserved instead.
  bool place() {
    const auto Top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const bool IsRoomy = Top >> 44 != 0;
    for (uintptr_t Slot = Top / 8 * 5 / span(); IsRoomy && Slot > Top / 8 / span(); --Slot)
      if ((Begin = mapAt((Slot - 1) * span(), tableBytes())))
        return true;
    return IsReserved = (Begin = mapAt(0, span()));
  }

  void destroy() {
    for (uintptr_t At = Begin; At < Begin + span(); At += SectionBytes)
      if (Section *Mapped = sectionAt(At)) {
        if (!IsReserved)
          munmap(reinterpret_cast<void *>(At), SectionBytes);
        free(Mapped);
      }
    munmap(reinterpret_cast<void *>(Begin), IsReserved ? span() : tableBytes());
    free(this);
  }
};

/// The windows of one request at a time, for all its lanes and threads.
struct WindowSet {
  WindowSet *Next;
  /// The thread whose request has it, or null.
  const void *Owner;
  /// Tapes that wait for their reverse sweeps hold addresses in it, so it is never unmapped. Only
  /// such requests take it, so that a reverse sweep never waits for an ordinary one.
  bool IsShared;
  bool IsLocked;
  Window *First;
  Section *Touched;
  /// The range that `takeTouched` gave last.
  size_t TakenBytes;
  bool WasLoose;

  /// Guards the lists against the threads of a region.
  template <class Action> auto locked(Action Do) {
    while (__atomic_exchange_n(&IsLocked, true, __ATOMIC_ACQUIRE))
      waitUntil([this] { return !acquire(IsLocked); });
    const auto Result = Do();
    release(IsLocked, false);
    return Result;
  }

  template <class Test> Window *find(Test Fits) const {
    Window *Each = acquire(First);
    while (Each && !Fits(*Each))
      Each = acquire(Each->Next);
    return Each;
  }

  Window *holding(uintptr_t Shadow) const {
    return find([=](const Window &Each) { return Each.contains(Shadow); });
  }

  /// Earlier windows take precedence, so that an address keeps its shadow.
  Window *answering(Index Lane, uintptr_t Primal) const {
    return find([=](const Window &Each) { return Each.Lane == Lane && Each.answersFor(Primal); });
  }

  LIGASE_OUTLINE Window *add(Index Lane, uintptr_t Primal) {
    return locked([&] {
      if (Window *Known = answering(Lane, Primal))
        return Known;
      struct sysinfo Machine = {};
      sysinfo(&Machine);
      Window &New = create<Window>();
      New = {nullptr, Lane, Primal & -SectionBytes, LeastReach, 0, false};
      while (New.Reach < (Machine.totalram + Machine.totalswap) * Machine.mem_unit)
        New.Reach *= 2;
      // An emulator may offer less address space than the machine has memory.
      while (!New.place())
        if ((New.Reach /= 2) < LeastReach)
          stopWithoutRoom(Primal);
      Window **Last = &First;
      while (*Last)
        Last = &(*Last)->Next;
      release(*Last, &New);
      return &New;
    });
  }

  LIGASE_OUTLINE Section *enlist(const Window &In, uintptr_t Shadow) {
    return locked([&] {
      const uintptr_t Begin = Shadow - (Shadow - In.Begin) % SectionBytes;
      const uintptr_t Primal = Begin - In.displacement();
      if (!In.sectionAt(Begin)) {
        if (!In.IsReserved && !mapAt(Begin, SectionBytes))
          stopWithoutRoom(Primal);
        Section &New = create<Section>();
        New.Begin = Begin;
        release(In.sectionAt(Begin), &New);
      }
      Section *Own = In.sectionAt(Begin);
      if (Own->IsTouched)
        return Own;
      // A block that lies across the edge of a window may have been reached from both sides.
      if (find([&](const Window &Other) {
            const uintptr_t There = Primal + Other.displacement();
            return &Other != &In && Other.Lane == In.Lane && Other.contains(There) &&
                   Other.sectionAt(There) && Other.sectionAt(There)->IsTouched;
          }))
        stopWithoutRoom(Primal);
      Own->NextTouched = Touched;
      Touched = Own;
      release(Own->IsTouched, true);
      return Own;
    });
  }

  LIGASE_INLINE Section &touchedSection(const Window &In, uintptr_t Shadow) {
    Section *Known = acquire(In.sectionAt(Shadow));
    return *(Known && acquire(Known->IsTouched) ? Known : enlist(In, Shadow));
  }

  /// A loop's range may hold addresses that it never uses, also beyond the window.
  LIGASE_INLINE void touch(const Window &In, uintptr_t Begin, uintptr_t End) {
    constexpr uintptr_t WordBytes = 64 * CardBytes;
    while (Begin < End && In.contains(Begin)) {
      Section &Own = touchedSection(In, Begin);
      const uintptr_t At = Begin - Own.Begin, First = At / CardBytes % 64;
      const uintptr_t Next = Own.Begin + (At / WordBytes + 1) * WordBytes;
      const uintptr_t Last = ((End < Next ? End : Next) - 1 - Own.Begin) / CardBytes % 64;
      const uint64_t Wanted = ~uint64_t(0) << First & ~uint64_t(0) >> (63 - Last);
      if (uint64_t &Word = Own.Cards[At / WordBytes];
          Wanted & ~__atomic_load_n(&Word, __ATOMIC_RELAXED))
        __atomic_fetch_or(&Word, Wanted, __ATOMIC_RELAXED);
      Begin = Next;
    }
  }

  void loosen(const Window &In, uintptr_t Begin, uintptr_t End) {
    for (uintptr_t At = Begin; At < End; At += SectionBytes - (At - In.Begin) % SectionBytes)
      if (In.contains(At)) {
        Section &Own = touchedSection(In, At);
        locked([&] { return Own.LooseBegin = Begin, Own.LooseEnd = End; });
      }
  }

  /// A section's cards come first, and then all of it if it is loose.
  char *takeTouched() {
    for (; Touched; Touched->IsTouched = false, Touched = Touched->NextTouched) {
      for (uint64_t &Word : Touched->Cards)
        if (Word != 0) {
          const uint64_t Rest = Word & (Word + (Word & -Word)), Run = Word ^ Rest;
          Word = Rest;
          TakenBytes = __builtin_popcountll(Run) * CardBytes, WasLoose = false;
          return reinterpret_cast<char *>(
              Touched->Begin + ((&Word - Touched->Cards) * 64 + __builtin_ctzll(Run)) * CardBytes);
        }
      if (Touched->LooseEnd != 0) {
        Touched->LooseBegin = Touched->LooseEnd = 0;
        TakenBytes = SectionBytes, WasLoose = true;
        return reinterpret_cast<char *>(Touched->Begin);
      }
    }
    return nullptr;
  }

  void clearTaken(char *Begin) const {
    WasLoose ? void(madvise(Begin, TakenBytes, MADV_DONTNEED)) : void(memset(Begin, 0, TakenBytes));
  }

  void clear() {
    while (char *Begin = takeTouched())
      clearTaken(Begin);
  }

  void dropWindows() {
    while (Window *Unused = First) {
      First = Unused->Next;
      Unused->destroy();
    }
  }
};

/// The bytes follow, unless the range is loose.
struct alignas(TapeAlignment) SavedCards {
  SavedCards *Next;
  char *Begin;
  size_t Bytes;
  bool IsLoose;
};

/// Shared by all the threads and modules of a program. Sets are added and never removed.
constinit inline WindowSet *WindowSets __asm__("__ligase_windows_v1") = nullptr;
/// Its address tells threads apart.
inline thread_local char ThreadMark __asm__("__ligase_thread_mark");

namespace {

bool tryToTake(WindowSet &Set) {
  const void *Nobody = nullptr;
  return !acquire(Set.Owner) && __atomic_compare_exchange_n(&Set.Owner, &Nobody, &ThreadMark, false,
                                                            __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

void giveBack(void *Block, void * = nullptr) {
  auto &Set = *static_cast<WindowSet *>(Block);
  Set.clear();
  release<const void *>(Set.Owner, nullptr);
}

WindowSet *takeSet(bool IsShared) {
  WindowSet *Set = acquire(WindowSets);
  while (Set && (Set->IsShared != IsShared || !tryToTake(*Set)))
    Set = Set->Next;
  if (!Set) {
    Set = &create<WindowSet>();
    Set->Owner = &ThreadMark, Set->IsShared = IsShared, Set->Next = acquire(WindowSets);
    while (!__atomic_compare_exchange_n(&WindowSets, &Set->Next, Set, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
      ;
  }
  holdForHost(giveBack, Set);
  return Set;
}

SavedCards *save(Context &Tape, WindowSet &Set) {
  SavedCards *Saved = nullptr;
  while (char *Begin = Set.takeTouched()) {
    const size_t Copied = Set.WasLoose ? 0 : Set.TakenBytes;
    auto *New = static_cast<SavedCards *>(Tape.allocate(sizeof(SavedCards) + Copied));
    *New = {Saved, Begin, Set.TakenBytes, Set.WasLoose};
    memcpy(static_cast<void *>(New + 1), Begin, Copied);
    Set.clearTaken(Begin);
    Saved = New;
  }
  return Saved;
}

void restore(WindowSet &Set, const SavedCards *Saved) {
  for (; Saved; Saved = Saved->Next) {
    const auto Begin = reinterpret_cast<uintptr_t>(Saved->Begin);
    if (Saved->IsLoose) {
      Set.loosen(*Set.holding(Begin), Begin, Begin + Saved->Bytes);
      continue;
    }
    Set.touch(*Set.holding(Begin), Begin, Begin + Saved->Bytes);
    memcpy(Saved->Begin, Saved + 1, Saved->Bytes);
  }
}

/// No block reaches beyond the run of readable mappings around it.
void findMappedRun(uintptr_t Address, uintptr_t &Begin, uintptr_t &End) {
  FILE *Maps = fopen("/proc/self/maps", "re");
  if (!Maps)
    stop("cannot read /proc/self/maps to find how far the memory at %#zx reaches; pass that memory "
         "to the request with enzyme_dup and a shadow",
         size_t(Address));
  Begin = End = 0;
  size_t First = 0, Last = 0;
  char Reads = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): The kernel wrote them.
  while (fscanf(Maps, "%zx-%zx %c%*[^\n]", &First, &Last, &Reads) == 3) {
    if ((First != End || Reads != 'r') && End > Address)
      break;
    if (Reads == 'r')
      Begin = First == End ? Begin : First, End = Last;
  }
  fclose(Maps);
}

} // namespace

bool isInWindow(Context &Ctx, const void *Shadow) {
  const WindowSet *Set = acquire(Ctx.root().Windows);
  return Set && Set->holding(reinterpret_cast<uintptr_t>(Shadow));
}

/// All lanes touch alike, so the first tells.
bool isBlank(Context &Ctx, const char *Primal, size_t Bytes, bool HoldsFloats) {
  const WindowSet *Set = acquire(Ctx.root().Windows);
  const auto First = reinterpret_cast<uintptr_t>(Primal);
  for (const Window *In = Set ? acquire(Set->First) : nullptr; In; In = acquire(In->Next)) {
    const uintptr_t Begin = First + In->displacement(), End = Begin + Bytes;
    for (uintptr_t At = Begin, Next = 0; In->Lane == 0 && At < End && In->contains(At); At = Next) {
      const Section *Own = In->sectionAt(At);
      const bool IsTouched = Own && Own->IsTouched;
      const uintptr_t Within = (At - In->Begin) % SectionBytes, Card = Within / CardBytes;
      Next = At + (IsTouched ? CardBytes - Within % CardBytes : SectionBytes - Within);
      if (!IsTouched || (!(Own->Cards[Card / 64] >> Card % 64 & 1) && Own->LooseEnd == 0))
        continue;
      for (; At < Next && At < End; ++At)
        if (HoldsFloats || *reinterpret_cast<const char *>(At) != 0)
          return false;
    }
  }
  return true;
}

void releaseWindows(Context &Ctx) {
  dropFromHost(Ctx.Windows);
  giveBack(Ctx.Windows);
  Ctx.Windows = nullptr;
}

RestingWindows suspendWindows(Context &Ctx) {
  if (!Ctx.Windows)
    return {};
  const RestingWindows Resting = {Ctx.Windows->Touched ? Ctx.Windows : nullptr,
                                  save(Ctx, *Ctx.Windows)};
  releaseWindows(Ctx);
  return Resting;
}

/// A rule of the user's may run a reverse sweep in the midst of another that has the same windows.
void withWindows(Context &Ctx, RestingWindows Resting, void (*Run)(void *), void *Data) {
  WindowSet *Set = Resting.Set;
  if (!Set)
    return Run(Data);
  const bool IsInterrupting = acquire(Set->Owner) == &ThreadMark;
  Context Aside;
  const SavedCards *Interrupted = IsInterrupting ? save(Aside, *Set) : nullptr;
  if (!IsInterrupting) {
    waitUntil([=] { return tryToTake(*Set); });
    holdForHost(giveBack, Set);
  }
  restore(*Set, Resting.Cards);
  Ctx.Windows = Set;
  Run(Data);
  if (!IsInterrupting)
    return releaseWindows(Ctx);
  Ctx.Windows = nullptr;
  Set->clear();
  restore(*Set, Interrupted);
  Aside.close();
}

void dropIdleWindows() {
  for (WindowSet *Set = acquire(WindowSets); Set; Set = Set->Next)
    if (!Set->IsShared && tryToTake(*Set)) {
      Set->dropWindows();
      giveBack(Set);
    }
}

/// The first half of split mode calls this before it asks for any shadow.
LIGASE_ENTRY void __ligase_share_windows(Context *Ctx) { Ctx->Windows = takeSet(true); }

/// What is too small or too large to be an address is its own shadow.
LIGASE_ENTRY LIGASE_OUTLINE char *__ligase_window_of(Context *Ctx, Index Lane, char *Primal) {
  const auto Address = reinterpret_cast<uintptr_t>(Primal);
  if (Address < uintptr_t(1) << 16 || Address >> 52 != 0)
    return Primal;
  WindowSet *&Shared = Ctx->root().Windows, *Set = acquire(Shared);
  if (!Set) {
    const Holding Lock(Ctx->Parent ? &TapeLock : nullptr);
    if (!(Set = Shared))
      release(Shared, Set = takeSet(false));
  }
  const Window *Found = Set->answering(Lane, Address);
  return reinterpret_cast<char *>(Address +
                                  (Found ? Found : Set->add(Lane, Address))->displacement());
}

LIGASE_ENTRY LIGASE_OUTLINE void __ligase_touch_windows(Context *Ctx, char *First, Index Bytes,
                                                        Index Step, Index Count) {
  auto Begin = reinterpret_cast<uintptr_t>(First);
  WindowSet *Set = acquire(Ctx->root().Windows);
  const Window *In = Set ? Set->holding(Begin) : nullptr;
  if (!In || Count <= 0)
    return;
  if (Step < 0)
    Begin += uintptr_t(Step) * uintptr_t(Count - 1), Step = -Step;
  if (uintptr_t(Step) <= CardBytes)
    return Set->touch(*In, Begin,
                      Begin + uintptr_t(Step) * uintptr_t(Count - 1) + uintptr_t(Bytes));
  for (; Count > 0; --Count, Begin += uintptr_t(Step))
    Set->touch(*In, Begin, Begin + uintptr_t(Bytes));
}

/// False if the shadow is null, or in a window and has not been used. Its bytes are then zeros.
LIGASE_ENTRY bool __ligase_is_shadow_used(Context *Ctx, const void *Shadow, Index Bytes) {
  const auto Begin = reinterpret_cast<uintptr_t>(Shadow);
  WindowSet *Set = Ctx ? acquire(Ctx->root().Windows) : nullptr;
  const Window *In = Set ? Set->holding(Begin) : nullptr;
  if (!In)
    return Ctx && Shadow;
  for (uintptr_t At = Begin - Begin % CardBytes; At < Begin + uintptr_t(Bytes); At += CardBytes) {
    if (!In->contains(At))
      return true;
    const Section *Own = acquire(In->sectionAt(At));
    const uintptr_t Card = Own ? (At - Own->Begin) / CardBytes : 0;
    if (Own && (acquire(Own->LooseEnd) || acquire(Own->Cards[Card / 64]) >> Card % 64 & 1))
      return true;
  }
  return false;
}

/// For code that takes no notes, such as a rule of the user's.
LIGASE_ENTRY void __ligase_touch_all(Context *Ctx, char *Shadow) {
  WindowSet *Set = acquire(Ctx->root().Windows);
  const auto Address = reinterpret_cast<uintptr_t>(Shadow);
  const Window *In = Set ? Set->holding(Address) : nullptr;
  if (!In)
    return;
  const Section &Own = Set->touchedSection(*In, Address);
  if (Set->locked([&] { return Own.LooseBegin <= Address && Address < Own.LooseEnd; }))
    return;
  const uintptr_t Primal = Address - In->displacement();
  uintptr_t Begin = 0, End = 0;
  findMappedRun(Primal, Begin, End);
  const auto Near = [=](uintptr_t Distance) { return Distance < In->Reach ? Distance : In->Reach; };
  if (Begin <= Primal && Primal < End)
    Set->loosen(*In, Address - Near(Primal - Begin), Address + Near(End - Primal));
}

LIGASE_ENTRY char *__ligase_next_touched(Context *Ctx) {
  return Ctx->Windows ? Ctx->Windows->takeTouched() : nullptr;
}

LIGASE_ENTRY size_t __ligase_touched_bytes(Context *Ctx) { return Ctx->Windows->TakenBytes; }

} // namespace ligase::rt

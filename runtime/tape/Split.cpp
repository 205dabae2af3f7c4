// Tapes that outlive their forward sweep.
//
// The program holds a handle: a place in one table, and how often that place has been used. So a
// tape that is gone can be told from one that is alive, without touching freed memory.
#include "shadows/ShadowWindows.h"

#include <pthread.h>
#include <stdlib.h>

namespace ligase::rt {

struct KeptTape {
  Context Ctx;
  RestingWindows Windows;
  /// What the reverse sweep starts from. Null while the place is free.
  void *Record;
  /// Of the function and its markers.
  uint64_t Signature;
  uint32_t Uses, NextFree;
  bool CanRepeat, IsRunning;
};

struct TapeTable {
  pthread_mutex_t Lock = PTHREAD_MUTEX_INITIALIZER;
  KeptTape *Places = nullptr;
  /// Places count from 1, so that 0 is none.
  uint32_t Count = 0, Capacity = 0, FirstFree = 0;
};

/// Shared by all the threads and modules of a program.
constinit inline TapeTable KeptTapes __asm__("__ligase_tapes_v2");

namespace {

class LockedTable {
public:
  LockedTable() { pthread_mutex_lock(&KeptTapes.Lock); }
  LockedTable(const LockedTable &) = delete;
  LockedTable &operator=(const LockedTable &) = delete;
  ~LockedTable() { pthread_mutex_unlock(&KeptTapes.Lock); }

  void *add(KeptTape Tape) {
    if (Table.FirstFree == 0)
      grow();
    const uint32_t Number = Table.FirstFree;
    KeptTape &Place = Table.Places[Number - 1];
    Table.FirstFree = Place.NextFree;
    Tape.Uses = Place.Uses + 1;
    Place = Tape;
    return reinterpret_cast<void *>(uintptr_t(Place.Uses) << 32 | Number);
  }

  /// `Where` names the call, for a message.
  KeptTape &find(void *Handle, const char *Where) const {
    const auto Bits = reinterpret_cast<uintptr_t>(Handle);
    const auto Number = uint32_t(Bits), Uses = uint32_t(Bits >> 32);
    if (Number == 0 || Number > Table.Count || Uses == 0 || Uses > Table.Places[Number - 1].Uses)
      stop("%s: %p is not a tape; pass what __enzyme_augmentfwd gave", Where, Handle);
    KeptTape &Place = Table.Places[Number - 1];
    if (Uses != Place.Uses || !Place.Record)
      stop("%s: the tape is used twice: it has already been reversed or dropped; to keep it, give "
           "__enzyme_reverse the marker enzyme_nofree",
           Where);
    if (Place.IsRunning)
      stop("%s: the tape is used twice: its reverse sweep is still running", Where);
    return Place;
  }

  void remove(KeptTape &Place) {
    Place.Record = nullptr;
    Place.NextFree = Table.FirstFree;
    Table.FirstFree = uint32_t(&Place - Table.Places) + 1;
  }

  KeptTape &placeOf(void *Handle) const {
    return Table.Places[uint32_t(reinterpret_cast<uintptr_t>(Handle)) - 1];
  }

private:
  void grow() {
    if (Table.Count == Table.Capacity) {
      Table.Capacity = 2 * Table.Capacity + 16;
      void *Larger = realloc(Table.Places, Table.Capacity * sizeof(KeptTape));
      if (!Larger)
        stop("out of memory: %u tapes are waiting for their reverse sweeps", Table.Count);
      Table.Places = static_cast<KeptTape *>(Larger);
    }
    Table.Places[Table.Count] = {};
    Table.FirstFree = ++Table.Count;
  }

  TapeTable &Table = KeptTapes;
};

} // namespace

/// Takes over a context whose forward sweep is done, and returns its handle.
LIGASE_ENTRY void *__ligase_suspend(Context *Ctx, void *Record, uint64_t Signature,
                                    bool CanRepeat) {
  const RestingWindows Windows = suspendWindows(*Ctx);
  // The reverse sweep may run on another thread.
  Ctx->StackFloor = UINTPTR_MAX;
  return LockedTable().add({*Ctx, Windows, Record, Signature, 0, 0, CanRepeat, false});
}

/// Runs the reverse sweep of a tape, which is the function that its record starts with.
LIGASE_ENTRY void __ligase_resume(void *Handle, uint64_t Signature, bool Keeps, void *Exchange,
                                  const char *Where) {
  KeptTape Tape;
  {
    LockedTable Table;
    KeptTape &Place = Table.find(Handle, Where);
    if (Exchange && Place.Signature != Signature)
      stop("%s: the tape was made for another function, or with other markers", Where);
    if (Keeps && !Place.CanRepeat)
      stop("%s: enzyme_nofree cannot keep this tape, since the reverse sweep of a custom rule or "
           "of a checkpointed loop uses it up; run the forward sweep again",
           Where);
    Tape = Place;
    Place.IsRunning = true;
    if (!Keeps)
      Table.remove(Place);
  }
  struct Sweep {
    KeptTape &Tape;
    void *Exchange;
  } Asked = {Tape, Exchange};
  const auto Reverse = [&] {
    withWindows(
        Tape.Ctx, Tape.Windows,
        [](void *Data) {
          const auto &[Of, Exchange] = *static_cast<Sweep *>(Data);
          (*static_cast<void (**)(Context *, void *, void *)>(Of.Record))(&Of.Ctx, Of.Record,
                                                                          Exchange);
        },
        &Asked);
  };
  if (!Keeps) {
    Reverse();
    return Tape.Ctx.close();
  }
  // The sweep leaves adjoints in the shadows of temporaries, which the next must find zero.
  Context Aside;
  char *Image = Aside.allocateArray<char>(Index(Tape.Ctx.size()));
  Tape.Ctx.copyAll(Image, false);
  Reverse();
  Tape.Ctx.copyAll(Image, true);
  Aside.close();
  LockedTable().placeOf(Handle).IsRunning = false;
}

/// The same with the first half's shadows and a seed of 1, whatever the function.
LIGASE_ENTRY void __ligase_resume_as_is(void *Handle) {
  __ligase_resume(Handle, 0, false, nullptr, "cannot run a reverse sweep");
}

LIGASE_ENTRY void __ligase_discard(void *Handle) {
  if (!Handle)
    return;
  Context Ctx;
  {
    LockedTable Table;
    KeptTape &Place = Table.find(Handle, "cannot drop a tape");
    Ctx = Place.Ctx;
    Table.remove(Place);
  }
  Ctx.close();
}

} // namespace ligase::rt

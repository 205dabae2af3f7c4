// What one request knows of its communication: the transfers that are under way, and what its
// reverse sweep has yet to undo.
#ifndef LIGASE_RUNTIME_MPI_SESSION_H
#define LIGASE_RUNTIME_MPI_SESSION_H

#include "mpi/Ledger.h"

namespace ligase::rt {
LIGASE_ENTRY void __ligase_bind_global(Context *Ctx, char *Shadow, Index Lane, char *Global,
                                       size_t Bytes);
LIGASE_ENTRY char *__ligase_shadow_of(Context *Ctx, Index Lane, char *Primal);
} // namespace ligase::rt

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

/// One end of a message while it is under way.
struct Transfer {
  Transfer *Next;
  Request Started;
  const char *Where;
  Comm Among;
  Region Data;
  Index Start;
  /// Where a receive is to leave the values.
  void *Buffer;
  /// In forward mode, what goes in the place of the program's buffer.
  Parcel *Packed;
  bool IsReceive;
};

/// It starts as all zeros.
class Session {
public:
  /// A request finds its session as it would the shadow of a global.
  static void open(Context &Ctx) {
    void *Own = __builtin_memset(Ctx.allocate(sizeof(Session)), 0, sizeof(Session));
    __ligase_bind_global(&Ctx, static_cast<char *>(Own), NoLane, &Key, sizeof(Session));
  }

  static Session &of(Context &Ctx) {
    auto &Own = *reinterpret_cast<Session *>(__ligase_shadow_of(&Ctx, NoLane, &Key));
    if (!Own.IsUsed)
      Ctx.defer([](void *Self, void *) { static_cast<Session *>(Self)->close(); }, &Own);
    Own.IsUsed = true;
    return Own;
  }

  /// Only reverse mode has one.
  Ledger &ledger() { return *(Books = Books ? Books : &Ledger::create()); }

  void record(const Site &At, Step &Done) {
    Done.Owner = this;
    Done.Earlier = static_cast<Step *>(*At.Frame);
    *At.Frame = &Done;
    ++Steps;
  }

  Message &record(const Site &At, Comm Among, const Message &Done) {
    Message &Kept = ledger().add(Among, Done);
    record(At, Kept);
    return Kept;
  }

  /// Whether `Among` can be freed before the reverse sweep, for which this then prepares.
  bool letGo(const Site &At, Comm Among) {
    for (const Transfer *Each = Pending; Each; Each = Each->Next)
      if (Each->Among == Among)
        return false;
    return ledger().close(At.Where, Among, Buffers);
  }

  /// The sends of adjoints are waited for only when no rank needs anything else of this one.
  void undo(Step &Done) {
    Books->turn(Buffers);
    Done.Undo(Done);
    if (--Steps == 0)
      Buffers.finish();
  }

  /// Holds a nonblocking transfer until its request completes.
  void suspend(const Transfer &Begun) {
    const Index Width = Begun.Data.Width;
    Parcel &Room = Buffers.take(sizeof(Transfer) + Width * sizeof(char *));
    auto *Kept = reinterpret_cast<Transfer *>(Room.begin());
    *Kept = Begun;
    Kept->Data.keepAt(reinterpret_cast<char **>(Kept + 1));
    (Pending ? LastPending->Next : Pending) = Kept;
    LastPending = Kept;
  }

  bool hasPending() const { return Pending; }

  /// Calls `Finish` on the transfer that `Completed` stood for, if there is one. Sends that
  /// complete at once may share a handle, and then any of them will do.
  template <class Visitor> void resume(Request Completed, Visitor Finish) {
    Transfer *Before = nullptr, *Found = Pending;
    for (; Found && Found->Started != Completed; Found = Found->Next)
      Before = Found;
    if (!Found)
      return;
    (Before ? Before->Next : Pending) = Found->Next;
    if (Found == LastPending)
      LastPending = Before;
    Finish(*Found);
    Buffers.give(reinterpret_cast<Parcel *>(Found)[-1]);
  }

  /// A tape that may be reversed twice is put back as the forward sweep left it, so that must
  /// leave no buffers.
  void endForwardSweep() {
    if (Pending)
      refuse(Pending->Where, "has not completed when the function returns; wait for it inside");
    Buffers.finish();
  }

  Parcels Buffers;
  /// How many transfers have started.
  Index Starts;

private:
  void close() {
    endForwardSweep();
    if (Books)
      Books->destroy();
  }

  static constexpr Index NoLane = -1;
  alignas(TapeAlignment) static inline char Key;

  Ledger *Books;
  Transfer *Pending, *LastPending;
  Index Steps;
  bool IsUsed;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

// What one request knows of its communication, and the start of its reverse sweep.
//
// The adjoint of a message must reach the very send that it came from, in whatever order receives
// matched and completed. MPI keeps the messages of one sender, receiver and tag in the order in
// which both ends started them. So each end sorts its messages by tag and start, and a message's
// place in that order gives the tag of its adjoint.
#ifndef LIGASE_RUNTIME_MPI_SESSION_H
#define LIGASE_RUNTIME_MPI_SESSION_H

#include "mpi/Mailbox.h"
#include "mpi/Parcels.h"

namespace ligase::rt {
LIGASE_ENTRY void __ligase_shadow_global(Context *Ctx, Index Lane, char *Global, size_t Bytes);
LIGASE_ENTRY char *__ligase_shadow_of(Context *Ctx, Index Lane, char *Primal);
} // namespace ligase::rt

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

class Session;

/// Something on the tape that the reverse sweep undoes. A frame has a list of them, last first.
struct Step {
  void (*Undo)(Step &);
  Session *Owner;
  Step *Earlier;
  const char *Where;
};

/// Floats that went from one rank to another.
struct Message : Step {
  Message *Next;
  Mailbox *Box;
  Region Data;
  /// When its call started, among this rank's.
  Index Start;
  int Peer, Tag, AdjointTag;
  bool IsReceived;
};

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
  static void open(Context &Ctx) { __ligase_shadow_global(&Ctx, NoLane, &Key, sizeof(Session)); }

  static Session &of(Context &Ctx) {
    auto &Own = *reinterpret_cast<Session *>(__ligase_shadow_of(&Ctx, NoLane, &Key));
    if (!Own.IsUsed)
      Ctx.defer([](void *Self, void *) { static_cast<Session *>(Self)->close(); }, &Own);
    Own.IsUsed = true;
    return Own;
  }

  Mailbox &mailbox(const Site &At, Comm Among) {
    for (const Held *Each = Mailboxes; Each; Each = Each->Next)
      if (Each->Box->Among == Among)
        return *Each->Box;
    Held *Added = At.Ctx->allocateArray<Held>(1);
    *Added = {Mailboxes, &Mailbox::acquire(At.Where, Among)};
    Mailboxes = Added;
    return *Added->Box;
  }

  void record(const Site &At, Step &Done) {
    Done.Owner = this;
    Done.Earlier = static_cast<Step *>(*At.Frame);
    *At.Frame = &Done;
    ++Steps;
  }

  void record(const Site &At, Message &Done) {
    record(At, static_cast<Step &>(Done));
    Done.Box->expect(At.Where, Done.Peer);
    Done.Next = Messages;
    Messages = &Done;
    ++MessageCount;
  }

  /// The sends of adjoints are waited for only when no rank needs anything else of this one.
  void undo(Step &Done) {
    if (!HasTurned)
      turn();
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
  struct Held {
    Held *Next;
    Mailbox *Box;
  };

  static int compare(const void *Left, const void *Right) {
    const Message &A = **static_cast<Message *const *>(Left),
                  &B = **static_cast<Message *const *>(Right);
    const Index Differences[] = {intptr_t(A.Box) - intptr_t(B.Box), A.Peer - B.Peer,
                                 A.IsReceived - B.IsReceived, A.Tag - B.Tag, A.Start - B.Start};
    for (const Index Difference : Differences)
      if (Difference != 0)
        return Difference < 0 ? -1 : 1;
    return 0;
  }

  static uint64_t mixed(uint64_t Digest, uint64_t Word) {
    return (Digest ^ Digest >> 29 ^ Word) * 0x9E3779B97F4A7C15U + 1;
  }

  /// Numbers the messages from `Next` on that have its peer, and moves past them.
  static Greeting number(Message **&Next, Message **End) {
    const Message &First = **Next;
    const int Highest = First.Box->HighestTag;
    Greeting Digests = {};
    int Tags[2] = {Highest, Highest};
    for (; Next != End && (*Next)->Box == First.Box && (*Next)->Peer == First.Peer; ++Next) {
      Message &Each = **Next;
      Each.AdjointTag = --Tags[Each.IsReceived];
      if (Each.AdjointTag <= Highest / 2)
        refuse(Each.Where, "is one of more messages between two ranks than there are tags for");
      uint64_t &Digest = Each.IsReceived ? Digests.Received : Digests.Sent;
      Digest = mixed(mixed(Digest, Each.Tag), Each.Data.bytes());
    }
    return Digests;
  }

  /// Greets every peer before it waits for any, and before any collective, so this cannot deadlock.
  void turn() {
    HasTurned = true;
    if (!Messages)
      return;
    Scratch Memory;
    Message **const Begin = Memory.allocateArray<Message *>(MessageCount), **End = Begin;
    for (Message *Each = Messages; Each; Each = Each->Next)
      *End++ = Each;
    qsort(static_cast<void *>(Begin), MessageCount, sizeof(Message *), compare);
    for (Message **Next = Begin; Next != End;) {
      const Message &First = **Next;
      if (First.Box->Among == NoComm)
        refuse(First.Where, "used a communicator that was freed before the reverse sweep");
      Parcel &Hello = Buffers.take(sizeof(Greeting));
      *reinterpret_cast<Greeting *>(Hello.begin()) = number(Next, End);
      Buffers.post(First.Where, Hello, sizeof(Greeting), Byte, First.Peer, First.Box->HighestTag,
                   First.Box->Among);
    }
    for (Message **Next = Begin; Next != End;) {
      const Message &First = **Next;
      const Greeting Own = number(Next, End), Heard = First.Box->hear(First.Where, First.Peer);
      if (Heard.Sent != Own.Received || Heard.Received != Own.Sent)
        stop("%s has rank %d for a peer, whose request has other messages or another width; both "
             "ends of a message of floats must be inside requests that are reversed together",
             First.Where, First.Peer);
    }
  }

  void close() {
    endForwardSweep();
    for (const Held *Each = Mailboxes; Each; Each = Each->Next)
      Each->Box->release();
  }

  static constexpr Index NoLane = -1;
  alignas(TapeAlignment) static inline char Key;

  Held *Mailboxes;
  Transfer *Pending, *LastPending;
  Message *Messages;
  Index MessageCount, Steps;
  bool IsUsed, HasTurned;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

// What the forward sweep of one request has communicated, and the start of its reverse sweep.
//
// The adjoint of a message must reach the very send that it came from, in whatever order receives
// matched and completed. MPI keeps the messages of one communicator, sender, receiver and tag in
// the order in which both ends started them. So each end sorts its messages by tag and start, and
// numbers them from where the sender's greeting says. A message's number gives the tag of its
// adjoint.
//
// A ledger is not on the tape, which may be put back and reversed again: ranks greet only once.
#ifndef LIGASE_RUNTIME_MPI_LEDGER_H
#define LIGASE_RUNTIME_MPI_LEDGER_H

#include "mpi/Mailbox.h"
#include "mpi/Parcels.h"

#include <initializer_list>

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

class Session;
struct Message;

/// Something that the reverse sweep undoes. A frame has a list of them, last first.
struct Step {
  void (*Undo)(Step &);
  Session *Owner;
  Step *Earlier;
  const char *Where;
};

/// A request's use of one communicator.
struct Account {
  Account *Next, *NextUnheard;
  Mailbox *Box;
  Message *Messages;
  /// For each rank, whether the request has claimed a greeting from it. Null if from none.
  bool *Claims;
  /// How many accounts were opened before it.
  Index Order;
  bool ClaimsAll, CarriesCollectives, HasStrangers, IsClosed;
};

/// Floats that went from one rank to another.
struct Message : Step {
  Message *Next;
  Account *On;
  Channel *Route;
  Region Data;
  /// When its call started, among this rank's.
  Index Start;
  uint64_t Number;
  int Peer, WorldRank, Tag;
  bool IsReceived;
  /// It has carried its own number, and needs no greeting.
  bool IsNumbered;

  int adjointTag() const { return int(Number % On->Box->HighestTag); }
};

class Ledger {
public:
  static Ledger &create() {
    Context Memory;
    Ledger &Made = *Memory.allocateArray<Ledger>(1) = Ledger();
    Made.Memory = Memory;
    return Made;
  }

  void destroy() {
    for (Account *List : {Open, Closed})
      for (Account *Each = List; Each; Each = Each->Next)
        release(*Each);
    Context(Memory).close();
  }

  Account &account(const char *Where, Comm Among) {
    for (Account *Each = Open; Each; Each = Each->Next)
      if (Each->Box->Among == Among)
        return *Each;
    Account &Added = *Memory.allocateArray<Account>(1) = {};
    Added.Next = Open;
    Added.Box = &Mailbox::acquire(Where, Among);
    Added.Order = Accounts++;
    return *(Open = &Added);
  }

  /// Where the adjoint of a collective on `Among` is to run: on the first communicator with the
  /// same ranks that had one. All of those ranks find the same, and the others need not outlive
  /// their use.
  Mailbox &carrierFor(const char *Where, Comm Among) {
    for (const Account *Each = Open; Each; Each = Each->Next)
      if (Each->CarriesCollectives && Each->Box->Among != NoComm &&
          areCongruent(Each->Box->Among, Among))
        return *Each->Box;
    Account &Own = account(Where, Among);
    Own.CarriesCollectives = true;
    return *Own.Box;
  }

  /// Makes sure that the greeting from `Rank`, which may be a wildcard, goes nowhere else.
  void expect(const char *Where, Account &On, int Rank) {
    const int Size = On.Box->Size;
    if (Rank == AnySource && !On.ClaimsAll) {
      On.ClaimsAll = true;
      for (int Each = 0; Each < Size; ++Each)
        expect(Where, On, Each);
    }
    if (Rank < 0 || Rank >= Size)
      return;
    if (!On.Claims)
      On.Claims = static_cast<bool *>(memset(Memory.allocate(Size), 0, Size));
    if (!On.Claims[Rank])
      On.Box->claim(Where, Rank);
    On.Claims[Rank] = true;
  }

  /// Keeps a message whose rule has filled in all but what follows from its communicator.
  Message &add(Comm Among, const Message &Done) {
    Message &Kept = *Memory.allocateArray<Message>(1) = Done;
    Account &On = account(Done.Where, Among);
    Kept.Data.keep(Memory);
    Kept.On = &On;
    Kept.Route = &On.Box->channelTo(Done.Where, Done.Peer);
    Kept.WorldRank = On.Box->worldRankOf(Done.Where, Done.Peer);
    Kept.Next = On.Messages;
    On.Messages = &Kept;
    On.HasStrangers |= Kept.WorldRank == Mailbox::Stranger;
    if (Done.IsReceived && !Done.IsNumbered)
      expect(Done.Where, On, Done.Peer);
    return Kept;
  }

  /// Greets at once on a communicator that the program is about to free. Returns false, and does
  /// nothing, if a reverse sweep will need it.
  bool close(const char *Where, Comm Among, Parcels &Buffers) {
    pollClosed();
    Account &Done = account(Where, Among);
    if (Done.CarriesCollectives || Done.HasStrangers || Done.Box->isShared())
      return false;
    Account **Place = &Open;
    while (*Place != &Done)
      Place = &(*Place)->Next;
    *Place = Done.Next;
    Done.Next = nullptr;
    if (!Done.Messages)
      return release(Done), true;

    Scratch Room;
    bool *Senders = static_cast<bool *>(memset(Room.bytes(Done.Box->Size), 0, Done.Box->Size));
    sorted(Room, &Done, nullptr).forEach(isSameLink, [&](Run Link) {
      greet(Link, Buffers);
      Senders[Link.first().Peer] = Link.unnumbered(true) > 0;
    });
    disclaim(Done, Senders);
    Done.IsClosed = true;
    Done.Next = Closed, Done.NextUnheard = Unheard;
    Closed = Unheard = &Done;
    return true;
  }

  /// Greets every peer before it waits for any, and before any collective. All ranks then open
  /// their channels in one order. So this cannot deadlock.
  void turn(Parcels &Buffers) {
    if (HasTurned)
      return;
    HasTurned = true;
    Scratch Room;
    const Run All = sorted(Room, Open, Closed);
    All.forEach(isSameLink, [&](Run Link) {
      if (!Link.first().On->IsClosed)
        greet(Link, Buffers);
    });
    All.forEach(isSameRoute, openRoute);
    All.forEach(isSameLink, hear);
  }

private:
  /// Some of the messages, in the order of `compare`.
  struct Run {
    Message **Begin, **End;

    Message **begin() const { return Begin; }
    Message **end() const { return End; }
    const Message &first() const { return **Begin; }

    /// Visits each longest part whose messages are alike.
    template <class Test, class Visitor> void forEach(Test AreAlike, Visitor Visit) const {
      for (Run Part = {Begin, Begin}; Part.Begin != End; Part.Begin = Part.End) {
        while (Part.End != End && AreAlike(Part.first(), **Part.End))
          ++Part.End;
        Visit(Part);
      }
    }

    Index unnumbered(bool IsReceived) const {
      Index Count = 0;
      for (const Message *Each : *this)
        Count += !Each->IsNumbered && Each->IsReceived == IsReceived;
      return Count;
    }

    void number(bool IsReceived, uint64_t Next) const {
      for (Message *Each : *this)
        if (!Each->IsNumbered && Each->IsReceived == IsReceived)
          Each->Number = Next++;
    }

    uint64_t digest(bool IsReceived) const {
      const auto Mixed = [](uint64_t Digest, uint64_t Word) {
        return (Digest ^ Digest >> 29 ^ Word) * 0x9E3779B97F4A7C15U + 1;
      };
      uint64_t Digest = 0;
      for (const Message *Each : *this)
        if (!Each->IsNumbered && Each->IsReceived == IsReceived)
          Digest = Mixed(Mixed(Digest, Each->Tag), Each->Data.bytes());
      return Digest;
    }
  };

  /// A link is one peer on one communicator.
  static bool isSameLink(const Message &A, const Message &B) {
    return A.On == B.On && A.Peer == B.Peer;
  }
  static bool isSameRoute(const Message &A, const Message &B) { return A.Route == B.Route; }

  static int compare(const void *Left, const void *Right) {
    const Message &A = **static_cast<Message *const *>(Left),
                  &B = **static_cast<Message *const *>(Right);
    const Index Differences[] = {A.WorldRank - B.WorldRank, A.On->Order - B.On->Order,
                                 A.Peer - B.Peer, A.Tag - B.Tag, A.Start - B.Start};
    for (const Index Difference : Differences)
      if (Difference != 0)
        return Difference < 0 ? -1 : 1;
    return 0;
  }

  /// The messages of two lists of accounts.
  static Run sorted(Context &Room, const Account *One, const Account *Two) {
    const auto ForEachMessage = [&](auto Visit) {
      for (const Account *List : {One, Two})
        for (const Account *On = List; On; On = On->Next)
          for (Message *Each = On->Messages; Each; Each = Each->Next)
            Visit(Each);
    };
    Index Count = 0;
    ForEachMessage([&](Message *) { ++Count; });
    Run All = {};
    if (Count == 0)
      return All;
    All.Begin = All.End = Room.allocateArray<Message *>(Count);
    ForEachMessage([&](Message *Each) { *All.End++ = Each; });
    qsort(static_cast<void *>(All.Begin), Count, sizeof(Message *), compare);
    return All;
  }

  /// A rank greets itself in any case, and so finds a message that it sent outside the request.
  static void greet(Run Link, Parcels &Buffers) {
    const Message &First = Link.first();
    const Mailbox &Box = *First.On->Box;
    const Index Count = Link.unnumbered(false);
    if (Count == 0 && (First.Peer != Box.Rank || Link.unnumbered(true) == 0))
      return;
    const Greeting Own = {Link.digest(false), Link.digest(true), First.Route->reserve(Count)};
    Link.number(false, Own.First);
    Parcel &Hello = Buffers.take(sizeof Own);
    memcpy(Hello.begin(), &Own, sizeof Own);
    Buffers.post(First.Where, Hello, sizeof Own, Byte, First.Peer, Box.HighestTag,
                 Box.communicator(First.Where));
  }

  static void openRoute(Run Along) {
    const Message &First = Along.first();
    uint64_t Lowest = UINT64_MAX, Highest = 0;
    for (const Message *Each : Along)
      if (!Each->IsReceived) {
        Lowest = Each->Number < Lowest ? Each->Number : Lowest;
        Highest = Each->Number > Highest ? Each->Number : Highest;
      }
    if (Lowest < Highest && Highest - Lowest >= uint64_t(First.On->Box->HighestTag))
      refuse(First.Where, "is one of more messages between two ranks than there are tags for");
    if (First.WorldRank == Mailbox::Stranger)
      First.Route->open(First.Where, First.On->Box->communicator(First.Where), First.Peer);
    else
      First.Route->open(First.Where, World, First.WorldRank);
  }

  static void hear(Run Link) {
    const Message &First = Link.first();
    if (Link.unnumbered(true) == 0)
      return;
    First.On->Claims[First.Peer] = false;
    const Greeting Heard = First.On->Box->hear(First.Where, First.Peer);
    if (Heard.Sent != Link.digest(true) || Heard.Received != Link.digest(false))
      stop("%s has rank %d for a peer, whose request has other messages or another width; both "
           "ends of a message of floats must be inside requests that are reversed together",
           First.Where, First.Peer);
    Link.number(true, Heard.First);
  }

  /// Lets the library have back the freed communicators whose greetings have come.
  void pollClosed() {
    for (Account **Place = &Unheard; *Place;)
      if ((*Place)->Box->poll())
        *Place = (*Place)->NextUnheard;
      else
        Place = &(*Place)->NextUnheard;
  }

  /// Gives up the claims on all ranks but those in `Kept`.
  static void disclaim(Account &On, const bool *Kept) {
    for (int Rank = 0; On.Claims && Rank < On.Box->Size; ++Rank)
      if (On.Claims[Rank] && !(Kept && Kept[Rank])) {
        On.Claims[Rank] = false;
        On.Box->disclaim(Rank);
      }
  }

  static void release(Account &Unused) {
    disclaim(Unused, nullptr);
    Unused.Box->release();
  }

  /// It holds the ledger too.
  Context Memory;
  /// The program has freed the communicators of the closed ones. Some may still await greetings.
  Account *Open = nullptr, *Closed = nullptr, *Unheard = nullptr;
  Index Accounts = 0;
  bool HasTurned = false;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

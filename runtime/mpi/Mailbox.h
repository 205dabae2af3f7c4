// Keeps greetings from the program's receives.
//
// A greeting tells the receiver of some messages under which tags their sender awaits the adjoints.
// Nothing names a communicator alike on two ranks, so it must travel on the one that they did. Two
// rules make that safe, since MPI gives a message to the earliest receive that matches:
//
//   - It goes only the way that floats have gone. A wildcard that was posted before their receive
//     would have taken those, so none is left.
//   - It has the highest tag, and a receive waits for it from before any later wildcard.
//
// A greeting may belong to a request that has not begun here, or to another tape than the latest.
// So these receives belong to the communicator, as an attribute, and a request only claims one.
#ifndef LIGASE_RUNTIME_MPI_MAILBOX_H
#define LIGASE_RUNTIME_MPI_MAILBOX_H

#include "mpi/Channel.h"

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

struct Greeting {
  /// Digests of the messages that the forward sweep sent to one rank, and received from it.
  uint64_t Sent, Received;
  /// The number of the first that it sent.
  uint64_t First;
};

/// The attribute's key, plus 2^32 once there is one. Shared by all the modules of a program.
inline int64_t MailboxKey __asm__("__ligase_mailbox_v2");

class Mailbox {
public:
  /// The world rank of a process that has none, since it was spawned or connected.
  static constexpr int Stranger = INT_MAX;

  /// Each call needs one of `release`.
  static Mailbox &acquire(const char *Where, Comm Among) {
    Mailbox *Box = nullptr;
    int IsThere = 0;
    require(Where, MPI_Comm_get_attr(Among, key(), static_cast<void *>(&Box), &IsThere));
    if (!IsThere) {
      Box = create(Where, Among);
      require(Where, MPI_Comm_set_attr(Among, key(), Box));
    }
    ++Box->Users;
    return *Box;
  }

  void release() {
    if (--Users == 0 && Among == NoComm)
      destroy();
  }

  bool isShared() const { return Users > 1; }

  /// Makes sure that one more greeting from `From` goes nowhere else. Each call needs one of `hear`
  /// or `disclaim`.
  void claim(const char *Where, int From) {
    Listener *&Claimed = listener(From, slot(From).Claims++);
    if (Claimed)
      return;
    Claimed = static_cast<Listener *>(allocateZeros(Where, sizeof(Listener)));
    require(Where, MPI_Irecv(&Claimed->Heard, sizeof(Greeting), Byte, From, HighestTag, Among,
                             &Claimed->Receive));
  }

  /// Leaves no receive behind, but keeps a greeting that has come.
  void disclaim(int From) {
    Listener *&Unused = listener(From, --slot(From).Claims);
    if (Unused->HasHeard || isFinalized())
      return;
    Status Outcome;
    MPI_Cancel(&Unused->Receive);
    MPI_Wait(&Unused->Receive, &Outcome);
    Unused->HasHeard = !ask<const Status *>(MPI_Test_cancelled, &Outcome);
    if (!Unused->HasHeard)
      remove(Unused);
  }

  /// Waits for the next greeting from `From`.
  Greeting hear(const char *Where, int From) {
    Listener *&Next = slot(From).First;
    if (!Next->HasHeard)
      require(Where, MPI_Wait(&Next->Receive, ignored()));
    const Greeting Heard = Next->Heard;
    remove(Next);
    --slot(From).Claims;
    return Heard;
  }

  /// Completes the receives whose greetings have come, and returns whether that was all. Until then
  /// the library holds on to the communicator, even if it has been freed.
  bool poll() {
    for (int From = 0; From < Size; ++From)
      for (Listener *Each = slot(From).First; Each; Each = Each->Next) {
        if (!Each->HasHeard)
          MPI_Test(&Each->Receive, &Each->HasHeard, ignored());
        if (!Each->HasHeard)
          return false;
      }
    return true;
  }

  /// The first call for a rank must come before the communicator is freed.
  int worldRankOf(const char *Where, int Other) {
    int &Known = slot(Other).WorldRank;
    if (Known < 0) {
      Group Own = {}, All = {};
      require(Where, MPI_Comm_group(Among, &Own));
      require(Where, MPI_Comm_group(World, &All));
      require(Where, MPI_Group_translate_ranks(Own, 1, &Other, All, &Known));
      MPI_Group_free(&Own), MPI_Group_free(&All);
      Known = Known == Undefined ? Stranger : Known;
    }
    return Known;
  }

  Channel &channelTo(const char *Where, int Other) {
    const int Process = worldRankOf(Where, Other);
    return Process == Stranger ? slot(Other).ToStranger : Channel::to(Where, Process);
  }

  /// The communicator, for a call of the reverse sweep.
  Comm communicator(const char *Where) const {
    if (Among == NoComm)
      refuse(Where, "used a communicator that was freed before the reverse sweep");
    return Among;
  }

  /// `NoComm` once the program has freed it.
  Comm Among;
  int Rank, Size, HighestTag;

private:
  struct Listener {
    Listener *Next;
    Request Receive;
    int HasHeard;
    Greeting Heard;
  };

  struct Slot {
    /// In the order in which they were posted. Any beyond the claims have heard their greetings.
    Listener *First;
    int Claims;
    /// Negative until it is known.
    int WorldRank;
    Channel ToStranger;
  };

  /// The slots follow it in memory.
  Slot &slot(int Other) { return reinterpret_cast<Slot *>(this + 1)[Other]; }

  Listener *&listener(int From, int Position) {
    Listener **Link = &slot(From).First;
    while (Position-- > 0)
      Link = &(*Link)->Next;
    return *Link;
  }

  static void remove(Listener *&Link) {
    Listener *Unused = Link;
    Link = Unused->Next;
    free(Unused);
  }

  static Mailbox *create(const char *Where, Comm Among) {
    const int Size = ask(MPI_Comm_size, Among);
    auto *Box = static_cast<Mailbox *>(allocateZeros(Where, sizeof(Mailbox) + Size * sizeof(Slot)));
    int *Bound = nullptr, IsThere = 0;
    require(Where, MPI_Comm_get_attr(World, TagBoundKey, static_cast<void *>(&Bound), &IsThere));
    Box->Among = Among;
    Box->Rank = ask(MPI_Comm_rank, Among);
    Box->Size = Size;
    Box->HighestTag = *Bound;
    for (int Other = 0; Other < Size; ++Other)
      Box->slot(Other).WorldRank = -1;
    return Box;
  }

  void destroy() {
    for (int Other = 0; Other < Size; ++Other) {
      while (slot(Other).First)
        remove(slot(Other).First);
      slot(Other).ToStranger.close();
    }
    free(this);
  }

  static int key() {
    int64_t Known = __atomic_load_n(&MailboxKey, __ATOMIC_ACQUIRE);
    if (Known)
      return int(Known);
    const auto Copy = [](Comm, int, void *, void *, void *, int *IsCopied) {
      *IsCopied = 0;
      return Success;
    };
    // MPICH deletes the attributes of a freed communicator only when its last receive ends.
    const auto Delete = [](Comm, int, void *Attribute, void *) {
      auto &Box = *static_cast<Mailbox *>(Attribute);
      Box.Among = NoComm;
      if (Box.Users == 0)
        Box.destroy();
      return Success;
    };
    int Made = 0;
    MPI_Comm_create_keyval(Copy, Delete, &Made, nullptr);
    return __atomic_compare_exchange_n(&MailboxKey, &Known, int64_t(1) << 32 | uint32_t(Made),
                                       false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
               ? Made
               : int(Known);
  }

  Index Users;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

// Keeps the messages of reverse sweeps from the program's receives.
//
// A private communicator would do that, but only all the ranks together can make one, and a request
// may concern just two. So adjoints use the program's, under two rules:
//
//   - Two ranks exchange adjoints only after a greeting each way, by which both have left their
//     forward sweeps.
//   - A greeting has the highest tag, and a receive waits for it from before any receive of the
//     program's that could take it instead. MPI gives a message to the earliest that matches.
//
// A greeting may belong to a request that has not begun here, or to another tape than the latest.
// So these receives belong to the communicator, as an attribute, and not to a request.
#ifndef LIGASE_RUNTIME_MPI_MAILBOX_H
#define LIGASE_RUNTIME_MPI_MAILBOX_H

#include "mpi/Region.h"

#include <stdlib.h>

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

/// Digests of the messages that the forward sweep sent to one rank, and received from it.
struct Greeting {
  uint64_t Sent, Received;
};

/// The attribute's key, plus 2^32 once there is one. Shared by all the modules of a program.
inline int64_t MailboxKey __asm__("__ligase_mailbox_v1");

class Mailbox {
public:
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
    if (Users == 1)
      withdraw();
    if (--Users == 0 && Among == NoComm)
      free(this);
  }

  /// Makes sure that the next greeting from `Rank`, which may be a wildcard, goes nowhere else.
  void expect(const char *Where, int Rank) {
    if (Rank == AnySource && !ExpectsAll) {
      ExpectsAll = true;
      for (int Each = 0; Each < Size; ++Each)
        expect(Where, Each);
    }
    if (Rank < 0 || Rank >= Size || slot(Rank).Is != State::Empty)
      return;
    Slot &From = slot(Rank);
    From.Is = State::Waiting;
    require(Where,
            MPI_Irecv(&From.Heard, sizeof(Greeting), Byte, Rank, HighestTag, Among, &From.Receive));
  }

  /// Waits for the greeting from `Rank`.
  Greeting hear(const char *Where, int Rank) {
    Slot &From = slot(Rank);
    const bool IsWaiting = From.Is == State::Waiting;
    From.Is = State::Empty;
    if (IsWaiting)
      require(Where, MPI_Wait(&From.Receive, ignored()));
    const Greeting Heard = From.Heard;
    expect(Where, Rank);
    return Heard;
  }

  /// `NoComm` once the program has freed it.
  Comm Among;
  int HighestTag;

private:
  enum class State : uint8_t { Empty, Waiting, Arrived };

  struct Slot {
    State Is;
    Request Receive;
    Greeting Heard;
  };

  /// The slots follow it in memory.
  Slot &slot(int Rank) { return reinterpret_cast<Slot *>(this + 1)[Rank]; }

  static Mailbox *create(const char *Where, Comm Among) {
    const int Size = ask(MPI_Comm_size, Among);
    auto *Box = static_cast<Mailbox *>(calloc(1, sizeof(Mailbox) + Size * sizeof(Slot)));
    if (!Box)
      refuse(Where, "is out of memory");
    int *Bound = nullptr, IsThere = 0;
    require(Where, MPI_Comm_get_attr(World, TagBoundKey, static_cast<void *>(&Bound), &IsThere));
    Box->Among = Among;
    Box->HighestTag = *Bound;
    Box->Size = Size;
    return Box;
  }

  static int key() {
    int64_t Known = __atomic_load_n(&MailboxKey, __ATOMIC_ACQUIRE);
    if (Known)
      return int(Known);
    const auto Copy = [](Comm, int, void *, void *, void *, int *IsCopied) {
      *IsCopied = 0;
      return Success;
    };
    const auto Delete = [](Comm, int, void *Attribute, void *) {
      auto &Box = *static_cast<Mailbox *>(Attribute);
      Box.withdraw();
      Box.Among = NoComm;
      if (Box.Users == 0)
        free(&Box);
      return Success;
    };
    int Made = 0;
    MPI_Comm_create_keyval(Copy, Delete, &Made, nullptr);
    return __atomic_compare_exchange_n(&MailboxKey, &Known, int64_t(1) << 32 | uint32_t(Made),
                                       false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
               ? Made
               : int(Known);
  }

  /// Leaves no receive behind, but keeps the greetings that have come. MPICH deletes the attributes
  /// of a freed communicator when its last receive ends, so this may be entered again meanwhile.
  void withdraw() {
    ExpectsAll = false;
    for (int Rank = 0; Rank < Size; ++Rank) {
      Slot &From = slot(Rank);
      if (From.Is != State::Waiting || isFinalized())
        continue;
      Status Outcome;
      From.Is = State::Empty;
      MPI_Cancel(&From.Receive);
      MPI_Wait(&From.Receive, &Outcome);
      if (!ask<const Status *>(MPI_Test_cancelled, &Outcome))
        From.Is = State::Arrived;
    }
  }

  int Size;
  Index Users;
  bool ExpectsAll;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

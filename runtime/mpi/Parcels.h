// Buffers for messages that outlast a rule. They are used again, so that a long run of messages
// needs as much memory as is in flight at once.
#ifndef LIGASE_RUNTIME_MPI_PARCELS_H
#define LIGASE_RUNTIME_MPI_PARCELS_H

#include "mpi/Region.h"

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

/// Its bytes follow it.
struct alignas(TapeAlignment) Parcel {
  Parcel *Next;
  Request Sending;
  /// It has room for 2^Order bytes.
  int Order;

  char *begin() { return reinterpret_cast<char *>(this + 1); }
};

/// All zeros is an empty one.
class Parcels {
public:
  Parcel &take(size_t Bytes) {
    const int Order = Bytes <= 64 ? 6 : 64 - __builtin_clzll(Bytes - 1);
    for (int IsSent = 1; !Spare[Order] && Oldest && IsSent;)
      if (MPI_Test(&Oldest->Sending, &IsSent, ignored()); IsSent)
        give(takeOldest());
    Parcel *Taken = Spare[Order];
    if (Taken)
      Spare[Order] = Taken->Next;
    else
      Taken = static_cast<Parcel *>(Memory.allocate(sizeof(Parcel) + (size_t(1) << Order)));
    Taken->Order = Order;
    return *Taken;
  }

  void give(Parcel &Unused) {
    Unused.Next = Spare[Unused.Order];
    Spare[Unused.Order] = &Unused;
  }

  /// Sends it without waiting, and takes it back in time.
  void post(const char *Where, Parcel &Full, int Count, Datatype Type, int To, int Tag,
            Comm Among) {
    require(Where, MPI_Isend(Full.begin(), Count, Type, To, Tag, Among, &Full.Sending));
    Full.Next = nullptr;
    (Oldest ? Newest->Next : Oldest) = &Full;
    Newest = &Full;
  }

  /// Waits for all that was posted, and gives up the memory.
  void finish() {
    while (Oldest)
      MPI_Wait(&takeOldest().Sending, ignored());
    Memory.close();
    *this = {};
  }

private:
  Parcel &takeOldest() {
    Parcel &Taken = *Oldest;
    Oldest = Taken.Next;
    return Taken;
  }

  Context Memory;
  Parcel *Spare[64], *Oldest, *Newest;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

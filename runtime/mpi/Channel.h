// A communicator of two ranks, on which no receive of the program's can take an adjoint.
//
// Only all the ranks together could copy the program's communicator, and a request may concern just
// two. So each pair of processes makes a channel when it first needs one, and keeps it. All
// threads, tapes and communicators share it, and a tag tells which message an adjoint belongs to.
#ifndef LIGASE_RUNTIME_MPI_CHANNEL_H
#define LIGASE_RUNTIME_MPI_CHANNEL_H

#include "mpi/Region.h"

#include <stdlib.h>

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

class Channel;

/// One for each rank of `MPI_COMM_WORLD`. Shared by all the modules of a program.
inline Channel *WorldChannels __asm__("__ligase_channels_v1");

inline void *allocateZeros(const char *Where, size_t Bytes) {
  void *Block = calloc(1, Bytes);
  if (!Block)
    refuse(Where, "is out of memory");
  return Block;
}

/// All zeros is one that is not yet open.
class Channel {
public:
  static Channel &to(const char *Where, int WorldRank) {
    Channel *All = __atomic_load_n(&WorldChannels, __ATOMIC_ACQUIRE);
    if (!All) {
      auto *Made =
          static_cast<Channel *>(allocateZeros(Where, ask(MPI_Comm_size, World) * sizeof(Channel)));
      if (__atomic_compare_exchange_n(&WorldChannels, &All, Made, false, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE))
        return Made[WorldRank];
      free(Made);
    }
    return All[WorldRank];
  }

  /// The first of `Count` numbers for messages that this process has sent to the other.
  uint64_t reserve(Index Count) { return __atomic_fetch_add(&Numbered, Count, __ATOMIC_RELAXED); }

  bool isOpen() const { return __atomic_load_n(&IsOpen, __ATOMIC_ACQUIRE); }

  /// Waits for the process with the rank `Other` in `Among` to do the same.
  void open(const char *Where, Comm Among, int Other) {
    if (__atomic_exchange_n(&IsBegun, true, __ATOMIC_ACQ_REL))
      return waitUntil([this] { return isOpen(); });
    const int Own = ask(MPI_Comm_rank, Among);
    const int Members[] = {Own < Other ? Own : Other, Own < Other ? Other : Own};
    Group All = {}, Two = {};
    require(Where, MPI_Comm_group(Among, &All));
    require(Where, MPI_Group_incl(All, Own == Other ? 1 : 2, Members, &Two));
    // Threads that open channels at the same time need different tags, and 32767 is always legal.
    require(Where, createCommunicator(Among, Two, (Own + Other) % 32768, &Pair));
    MPI_Group_free(&Two), MPI_Group_free(&All);
    Peer = Own < Other;
    __atomic_store_n(&IsOpen, true, __ATOMIC_RELEASE);
  }

  void close() {
    if (isOpen() && !isFinalized())
      MPI_Comm_free(&Pair);
  }

  Comm Pair;
  /// The other's rank in `Pair`.
  int Peer;

private:
  uint64_t Numbered;
  bool IsBegun, IsOpen;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

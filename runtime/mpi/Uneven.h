// `Gatherv`, `Scatterv` and `Alltoallv`, in which a rank may neither give nor get anything.
//
// Such a rank may name any datatype, so it cannot know whether the others move floats, and can join
// no further collective. So all that a derivative needs travels in the call itself, at the end of
// each block that is not empty:
//
//   forward mode   | values | tangents of lane 0 | ... | seal |
//   reverse mode   | values | seal, and the tag of its adjoint |
//
// The reverse sweep then treats each block as a message.
#ifndef LIGASE_RUNTIME_MPI_UNEVEN_H
#define LIGASE_RUNTIME_MPI_UNEVEN_H

#include "mpi/Collectives.h"
#include "mpi/Messages.h"

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

/// What a rank gives or gets in such a call. The library is to be given `Passed`.
class Cargo {
public:
  /// Its `Blocks` are for the ranks from `FirstPeer` on. That of `Untouched` stays in its place.
  Cargo(const Site &At, const Site::Buffer &Of, const Operand &Given, Comm Among, int Blocks,
        int FirstPeer, int Untouched = -1)
      : Passed(Given), At(At), Values(static_cast<char *>(const_cast<void *>(Given.Buffer))),
        Among(Among), FirstPeer(FirstPeer) {
    if (Blocks == 0 || isInPlace(Given.Buffer))
      return;
    const Side Found = Given.side(At, Of, Blocks);
    if (!isReal(Found.Data.Kind))
      return;
    refuseIntercommunicator(At.Where, Among);
    Own = Found;
    Counts = static_cast<int *>(
        memset(Memory.allocateArray<int>(2 * Index(Blocks)), 0, 2 * sizeof(int) * Blocks));
    Starts = Counts + Blocks;
    Index Total = 0;
    for (int I = 0; I < Blocks; Total += Counts[I++]) {
      Starts[I] = asCount(At.Where, Total);
      if (const Region Block = Own.block(I); Block.Count > 0 && FirstPeer + I != Untouched)
        Counts[I] = asCount(At.Where,
                            (trailerOffset(Block) + sizeof(Trailer) - 1) / Block.ElementBytes + 1);
    }
    Packed = Memory.bytes(Total * Own.Data.ElementBytes);
    Passed = {Packed, Given.Type, Counts[0], Counts, Starts};
    // A rank that is in no request sends no seal, and an old one must not pass for that.
    forEachBlock([&](int, const Region &Block, char *Place) {
      memset(Place + trailerOffset(Block), 0, sizeof(Trailer));
    });
  }

  /// Before the call, for what the rank gives.
  void pack() {
    forEachBlock([&](int Peer, const Region &Block, char *Place) {
      memcpy(Place, Values + Block.First * Block.ElementBytes, Block.laneBytes());
      Trailer Last = {sealFor(At), 0};
      if (At.Frame)
        Last.AdjointTag = record(Peer, Block, false).adjointTag();
      else
        Block.read(Place + Block.laneBytes());
      memcpy(Place + trailerOffset(Block), &Last, sizeof Last);
    });
  }

  /// After the call, for what it gets. The other ranks await adjoints even if it has failed.
  int unpack(int Code) {
    if (Packed && Code != Success)
      stop("%s fails with the error %d while floats are under way", At.Where, Code);
    forEachBlock([&](int Peer, const Region &Block, const char *Place) {
      Trailer Last = {};
      memcpy(&Last, Place + trailerOffset(Block), sizeof Last);
      if (Last.Seal != sealFor(At))
        stop(
            "%s receives floats without their derivatives from rank %d; all the ranks that give or "
            "get floats must be inside requests of the same mode and width",
            At.Where, Peer);
      memcpy(Values + Block.First * Block.ElementBytes, Place, Block.laneBytes());
      if (At.Frame)
        record(Peer, Block, true).Number = Last.AdjointTag;
      else
        Block.write(Place + Block.laneBytes());
    });
    return Code;
  }

  void *buffer() const { return const_cast<void *>(Passed.Buffer); }

  Operand Passed;

private:
  struct Trailer {
    uint32_t Seal;
    int AdjointTag;
  };

  size_t trailerOffset(const Region &Block) const {
    return Block.laneBytes() + (At.Frame ? 0 : Block.bytes());
  }

  template <class Visitor> void forEachBlock(Visitor Visit) const {
    for (int I = 0; I < Own.Blocks; ++I)
      if (Counts[I] > 0)
        Visit(FirstPeer + I, Own.block(I), Packed + Index(Starts[I]) * Own.Data.ElementBytes);
  }

  Message &record(int Peer, const Region &Block, bool IsReceived) const {
    Message Done = messageOf(At.Where, Block, Peer, IsReceived);
    Done.IsNumbered = true;
    Message &Kept = Session::of(*At.Ctx).record(At, Among, Done);
    if (!IsReceived)
      Kept.Number = Kept.Route->reserve(1);
    return Kept;
  }

  const Site &At;
  Scratch Memory;
  /// It has no blocks unless they hold floats.
  Side Own;
  char *Values, *Packed = nullptr;
  int *Counts = nullptr, *Starts = nullptr;
  Comm Among;
  int FirstPeer;
};

/// A rank's part in such a call.
struct Role {
  explicit Role(Comm Among, int Root = 0) {
    if (Among == NoComm)
      return;
    const bool IsInter = ask(MPI_Comm_test_inter, Among);
    Rank = IsInter ? -1 : ask(MPI_Comm_rank, Among);
    Peers = peersIn(Among);
    AsRoot = (IsInter ? Root < 0 && Root != NoRank : Root == Rank) ? Peers : 0;
    AsLeaf = Root >= 0 && Root < Peers;
  }

  int Rank = -1, Peers = 0;
  /// How many blocks it has on the root's side of the call, and on the other.
  int AsRoot = 0, AsLeaf = 0;
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

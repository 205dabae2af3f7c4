// A collective is a linear map from what the ranks give to what they get. Its tangent is the same
// collective and its adjoint the transposed one, each a single call for all the lanes:
//
//   broadcast <-> sum      gather <-> scatter      gather to all <-> sum and scatter
//
// The sum to all and the exchange of all with all are their own transposes. A minimum or a maximum
// is the sum in which only the lowest rank that has that value takes part.
//
// With `MPI_IN_PLACE`, what a rank gives is a part of what it gets. That needs no other rule, since
// the adjoint clears the one before it adds to the other.
//
// In these, every rank knows whether floats move. Uneven.h has the calls in which one may not.
#ifndef LIGASE_RUNTIME_MPI_COLLECTIVES_H
#define LIGASE_RUNTIME_MPI_COLLECTIVES_H

#include "mpi/Session.h"

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

/// The transpose of each but the last is its negative.
enum class Pattern : int8_t {
  Broadcast = -3,
  Gather,
  GatherToAll,
  AllToAll,
  SumAndScatter,
  Scatter,
  Reduce,
  ReduceToAll,
};

inline Pattern transposed(Pattern Shape) {
  return Shape == Pattern::ReduceToAll ? Shape : Pattern(-int(Shape));
}

/// What a rank gives or gets: no block, one, or one for each rank.
struct Side {
  /// The first block, if they are all alike.
  Region Data;
  int Blocks = 0;
  const int *Counts = nullptr, *Starts = nullptr;

  Region block(int I) const {
    return Counts ? Data.part(Starts[I], Counts[I])
                  : Data.part(Data.First + I * Data.Count, Data.Count);
  }

  Side only(int I) const { return {block(I), 1}; }

  /// Visits each block with its place in a message, and returns the size of that.
  template <class Visitor> size_t forEachBlock(Visitor Visit) const {
    size_t At = 0;
    for (int I = 0; I < Blocks; At += block(I++).bytes())
      Visit(I, block(I), At);
    return At;
  }

  void keep(Context &Tape) {
    const auto Copied = [&](const int *List) {
      return static_cast<int *>(
          memcpy(Tape.allocateArray<int>(Blocks), List, Blocks * sizeof(int)));
    };
    Data.keep(Tape);
    if (Counts)
      Counts = Copied(Counts), Starts = Copied(Starts);
  }
};

/// The derivatives of a side, without gaps, as MPI's arguments.
struct Packed {
  Packed(const char *Where, const Side &Of, Scratch &Memory)
      : Bytes(Of.forEachBlock([](int, const Region &, size_t) {})), Data(Memory.bytes(Bytes)),
        Count(asCount(Where, Of.Data.Count * Of.Data.Width)) {
    if (!Of.Counts)
      return;
    Counts = Memory.allocateArray<int>(Of.Blocks);
    Starts = Memory.allocateArray<int>(Of.Blocks);
    Of.forEachBlock([&](int I, const Region &Block, size_t At) {
      Counts[I] = asCount(Where, Block.Count * Block.Width);
      Starts[I] = asCount(Where, Index(At / Block.ElementBytes));
    });
  }

  size_t Bytes;
  char *Data;
  int Count, *Counts = nullptr, *Starts = nullptr;
};

class Collective : public Step {
public:
  Collective(const Site &At, Pattern Shape, Comm Among, int Root = 0)
      : Step{undo, nullptr, nullptr, At.Where}, Rank(ask(MPI_Comm_rank, Among)),
        Size(peersIn(Among)), Shape(Shape), Among(Among), Root(Root) {}

  bool isRoot() const { return Rank == Root; }
  bool gets() const { return isRoot() || (Shape != Pattern::Gather && Shape != Pattern::Reduce); }

  /// To be called once the sides are set and the library has done the primal's work.
  void differentiate(const Site &At) {
    if (!isReal(data().Kind))
      return;
    refuseIntercommunicator(Where, Among);
    if (!At.Frame)
      return pushTangents();
    // A rank that left early could send to a wildcard on one that has yet to enter. No reverse
    // sweep could retrace that, if the transposed collective made all wait.
    if (!makesAllWait())
      require(Where, MPI_Barrier(Among));
    Collective &Kept = *At.Ctx->allocateArray<Collective>(1) = *this;
    Kept.Given.keep(*At.Ctx);
    Kept.Got.keep(*At.Ctx);
    Session &Open = Session::of(*At.Ctx);
    Kept.Carrier = &Open.ledger().carrierFor(Where, Among);
    Open.record(At, Kept);
  }

  int Rank, Size;
  Side Given, Got;
  /// The block of `Got` that the call leaves as it is, if there is one.
  int Untouched = -1;
  /// For a minimum or a maximum: the rank that each element came from.
  const int *Winners = nullptr;

private:
  const Region &data() const { return Got.Blocks ? Got.Data : Given.Data; }

  /// Whether no rank can have left before all had entered. Every rank finds the same.
  bool makesAllWait() const {
    if (Shape != Pattern::GatherToAll)
      return Winners || Shape == Pattern::ReduceToAll || Shape == Pattern::AllToAll;
    bool AllGive = true;
    Got.forEachBlock([&](int, const Region &Block, size_t) { AllGive &= Block.Count > 0; });
    return AllGive;
  }

  /// An inactive call must not cut off what it does not write.
  bool isSpared(int Block) const { return Got.Data.IsMuted && Block == Untouched; }

  void pushTangents() const {
    Scratch Memory;
    const Packed In(Where, Given, Memory), Out(Where, Got, Memory);
    Given.forEachBlock([&](int, const Region &Block, size_t At) { Block.read(In.Data + At); });
    dropLosers(In.Data);
    require(Where, run(Shape, In, Out));
    Got.forEachBlock([&](int I, const Region &Block, size_t At) {
      if (!isSpared(I))
        Block.write(Out.Data + At);
    });
  }

  void pullAdjoints() const {
    Scratch Memory;
    const Packed In(Where, Got, Memory), Out(Where, Given, Memory);
    Got.forEachBlock([&](int I, const Region &Block, size_t At) {
      Block.read(In.Data + At);
      if (!isSpared(I))
        Block.clear();
    });
    require(Where, run(transposed(Shape), In, Out));
    dropLosers(Out.Data);
    Given.forEachBlock([&](int, const Region &Block, size_t At) { Block.add(Out.Data + At); });
  }

  static void undo(Step &Done) {
    auto &Call = static_cast<Collective &>(Done);
    Call.Among = Call.Carrier->communicator(Call.Where);
    Call.pullAdjoints();
  }

  void dropLosers(char *Derivatives) const {
    const Region &Own = Given.Data;
    for (Index Lane = 0; Winners && Lane < Own.Width; ++Lane)
      for (Index I = 0; I < Own.Count; ++I, Derivatives += Own.ElementBytes)
        if (Winners[I] != Rank)
          memset(Derivatives, 0, Own.ElementBytes);
  }

  int run(Pattern As, const Packed &In, const Packed &Out) const {
    const Datatype Type = data().Type;
    switch (As) {
    case Pattern::Broadcast:
      memcpy(Out.Data, In.Data, In.Bytes);
      return MPI_Bcast(Out.Data, Out.Count, Type, Root, Among);
    case Pattern::Reduce:
      return MPI_Reduce(In.Data, Out.Data, In.Count, Type, Sum, Root, Among);
    case Pattern::ReduceToAll:
      return MPI_Allreduce(In.Data, Out.Data, In.Count, Type, Sum, Among);
    case Pattern::Gather:
      return MPI_Gather(In.Data, In.Count, Type, Out.Data, Out.Count, Type, Root, Among);
    case Pattern::Scatter:
      return MPI_Scatter(In.Data, In.Count, Type, Out.Data, Out.Count, Type, Root, Among);
    case Pattern::GatherToAll:
      return Out.Counts ? MPI_Allgatherv(In.Data, In.Count, Type, Out.Data, Out.Counts, Out.Starts,
                                         Type, Among)
                        : MPI_Allgather(In.Data, In.Count, Type, Out.Data, Out.Count, Type, Among);
    case Pattern::SumAndScatter:
      return In.Counts ? MPI_Reduce_scatter(In.Data, Out.Data, In.Counts, Type, Sum, Among)
                       : MPI_Reduce_scatter_block(In.Data, Out.Data, Out.Count, Type, Sum, Among);
    case Pattern::AllToAll:
      return MPI_Alltoall(In.Data, In.Count, Type, Out.Data, Out.Count, Type, Among);
    }
    __builtin_unreachable();
  }

  Pattern Shape;
  Comm Among;
  const Mailbox *Carrier = nullptr;
  int Root;
};

/// Some of a collective's arguments, not yet looked at: they may mean nothing on this rank.
struct Operand {
  const void *Buffer;
  Datatype Type;
  int Count;
  const int *Counts = nullptr, *Starts = nullptr;

  Side side(const Site &At, const Site::Buffer &Of, int Blocks) const {
    bool HasAny = false;
    for (int I = 0; Counts && I < Blocks; ++I)
      HasAny |= Counts[I] > 0;
    return {Region(At, Of, Type, Counts ? HasAny : Count), Blocks, Counts, Starts};
  }
};

inline void broadcast(const Site &At, const Operand &Both, int Root, Comm Among) {
  Collective Call(At, Pattern::Broadcast, Among, Root);
  Call.Got = Both.side(At, At.Received, 1);
  if (Call.isRoot())
    Call.Given = Call.Got, Call.Untouched = 0;
  Call.differentiate(At);
}

/// To the root, or to all.
inline void gather(const Site &At, Collective Call, const Operand &Sent, const Operand &Received) {
  if (Call.gets())
    Call.Got = Received.side(At, At.Received, Call.Size);
  if (isInPlace(Sent.Buffer))
    Call.Given = Call.Got.only(Call.Untouched = Call.Rank);
  else
    Call.Given = Sent.side(At, At.Sent, 1);
  Call.differentiate(At);
}

inline void scatter(const Site &At, Collective Call, const Operand &Sent, const Operand &Received) {
  if (Call.isRoot())
    Call.Given = Sent.side(At, At.Sent, Call.Size);
  if (isInPlace(Received.Buffer))
    Call.Got = Call.Given.only(Call.Rank), Call.Untouched = 0;
  else
    Call.Got = Received.side(At, At.Received, 1);
  Call.differentiate(At);
}

inline void exchange(const Site &At, Collective Call, const Operand &Sent,
                     const Operand &Received) {
  Call.Got = Received.side(At, At.Received, Call.Size);
  if (isInPlace(Sent.Buffer))
    Call.Given = Call.Got, Call.Untouched = Call.Rank;
  else
    Call.Given = Sent.side(At, At.Sent, Call.Size);
  Call.differentiate(At);
}

/// For each element, the lowest rank whose own value is the best one. A NaN counts as equal to
/// another, so that there is a winner whatever the library makes of them.
inline const int *findWinners(const Collective &Call, const void *Own, const void *Best, Comm Among,
                              Context &Owner) {
  const Region &Data = Call.Given.Data;
  int *Winners = Owner.allocateArray<int>(Data.Count);
  withReal(Data.Kind, [&]<class T>(T) {
    for (Index I = 0; I < Data.Count; ++I) {
      const T X = static_cast<const T *>(Own)[I], Y = static_cast<const T *>(Best)[I];
      Winners[I] = X == Y || (__builtin_isnan(X) && __builtin_isnan(Y)) ? Call.Rank : Call.Size;
    }
  });
  require(Call.Where, MPI_Allreduce(reinterpret_cast<void *>(InPlace), Winners, int(Data.Count),
                                    Int, Minimum, Among));
  return Winners;
}

/// To all if there is no `Root`. It also makes the primal's call, which may overwrite the values.
inline int reduce(const Site &At, const void *Sent, void *Received, int Count, Datatype Type,
                  Operation Combine, const int *Root, Comm Among) {
  const auto RunPrimal = [&] {
    return Root ? MPI_Reduce(Sent, Received, Count, Type, Combine, *Root, Among)
                : MPI_Allreduce(Sent, Received, Count, Type, Combine, Among);
  };
  if (Count <= 0 || Among == NoComm)
    return RunPrimal();
  Collective Call(At, Root ? Pattern::Reduce : Pattern::ReduceToAll, Among, Root ? *Root : 0);
  if (Call.gets())
    Call.Got = {Region(At, At.Received, Type, Count), 1};
  Call.Given = isInPlace(Sent) ? Call.Got : Side{Region(At, At.Sent, Type, Count), 1};
  const Region &Data = Call.Given.Data;
  if (!isReal(Data.Kind))
    return RunPrimal();
  refuseIntercommunicator(At.Where, Among);
  const bool Chooses = Combine == Minimum || Combine == Maximum;
  if (!Chooses && Combine != Sum)
    refuse(At.Where, OtherOperation);

  Scratch Memory;
  const void *Own = Chooses && isInPlace(Sent)
                        ? memcpy(Memory.bytes(Data.laneBytes()), Received, Data.laneBytes())
                        : Sent;
  if (const int Code = RunPrimal(); Code != Success)
    return Code;
  if (Chooses) {
    void *Best = Call.gets() ? Received : Memory.bytes(Data.laneBytes());
    if (Root)
      require(At.Where, MPI_Bcast(Best, Count, Type, *Root, Among));
    Call.Winners = findWinners(Call, Own, Best, Among, At.Frame ? *At.Ctx : Memory);
  }
  Call.differentiate(At);
  return Success;
}

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

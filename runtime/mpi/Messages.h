// Messages from one rank to another.
//
//   y = x there;   dy = dx there;   dx += dy here, dy = 0
//
// In forward mode the tangents travel in the message itself, so that no wildcard can part them from
// their values. A seal at the end shows that the sender has put them there:
//
//   | values | tangents of lane 0 | ... | seal |
//
// In reverse mode the program's message is left as it is. Its adjoint is sent, without blocking,
// where the receive completed, and is waited for where the send started. So each wait reverses an
// order that did hold, and there is no cycle even if the program relied on buffering.
//
// An empty message may match a receive of any datatype, and has no derivative.
#ifndef LIGASE_RUNTIME_MPI_MESSAGES_H
#define LIGASE_RUNTIME_MPI_MESSAGES_H

#include "mpi/Session.h"

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

inline void undoSend(Step &Done) {
  const auto &Sent = static_cast<Message &>(Done);
  const Region &Data = Sent.Data;
  Parcel &Adjoints = Done.Owner->Buffers.take(Data.bytes());
  require(Done.Where,
          MPI_Recv(Adjoints.begin(), asCount(Done.Where, Data.Count * Data.Width), Data.Type,
                   Sent.Route->Peer, Sent.adjointTag(), Sent.Route->Pair, ignored()));
  Data.add(Adjoints.begin());
  Done.Owner->Buffers.give(Adjoints);
}

inline void undoReceive(Step &Done) {
  const auto &Received = static_cast<Message &>(Done);
  const Region &Data = Received.Data;
  Parcel &Adjoints = Done.Owner->Buffers.take(Data.bytes());
  Data.read(Adjoints.begin());
  Data.clear();
  Done.Owner->Buffers.post(Done.Where, Adjoints, asCount(Done.Where, Data.Count * Data.Width),
                           Data.Type, Received.Route->Peer, Received.adjointTag(),
                           Received.Route->Pair);
}

inline Message messageOf(const char *Where, const Region &Data, int Peer, bool IsReceived) {
  Message Made = {};
  Made.Undo = IsReceived ? undoReceive : undoSend;
  Made.Where = Where;
  Made.Data = Data;
  Made.Peer = Peer;
  Made.IsReceived = IsReceived;
  return Made;
}

/// The elements of a message of forward mode, from those of the program's and back.
inline Index packedCount(Index Count, Index Width) { return Count * (1 + Width) + 1; }
inline Index unpackedCount(Index Packed, Index Width) { return (Packed - 1) / (1 + Width); }

inline uint32_t sealFor(const Site &At) {
  return (At.Frame ? 0xFFD2A600U : 0xFFD1A600U) ^ uint32_t(At.Width);
}

/// One end of a message. The library is to be called with `Buffer` and `Count`, and then `finish`
/// or `suspend` with what it returned.
class Endpoint {
public:
  static Endpoint sender(const Site &At, const void *Buffer, int Count, Datatype Type, int To,
                         int Tag, Comm Among) {
    Endpoint End(At, At.Sent, const_cast<void *>(Buffer), Count, Type, To, Tag, Among);
    End.Peer = To;
    End.Tag = Tag;
    if (const Region &Data = End.Own.Data; End.Own.Packed) {
      End.Count = asCount(At.Where, packedCount(Count, At.Width));
      char *Values = End.Own.Packed->begin(), *Seal = Values + Data.laneBytes() + Data.bytes();
      memcpy(Values, Buffer, Data.laneBytes());
      Data.read(Values + Data.laneBytes());
      const uint32_t Mark = sealFor(At);
      memcpy(memset(Seal, 0, Data.ElementBytes), &Mark, sizeof Mark);
    }
    return End;
  }

  static Endpoint receiver(const Site &At, void *Buffer, int Count, Datatype Type, int From,
                           int Tag, Comm Among) {
    Endpoint End(At, At.Received, Buffer, Count, Type, From, Tag, Among);
    End.Own.IsReceive = true;
    if (const Index Room = packedCount(Count, At.Width); End.Own.Packed)
      End.Count = Room < INT_MAX ? int(Room) : INT_MAX;
    shieldGreetings(At, From, Tag, Among);
    return End;
  }

  /// To be called before any receive or probe.
  static void shieldGreetings(const Site &At, int From, int Tag, Comm Among) {
    if (At.Frame && Tag == AnyTag && Among != NoComm && !ask(MPI_Comm_test_inter, Among)) {
      Ledger &Books = Session::of(*At.Ctx).ledger();
      Books.expect(At.Where, Books.account(At.Where, Among), From);
    }
  }

  /// After a call that blocks. A receive needs its status.
  int finish(int Code, Status *Outcome = nullptr) {
    if (IsFloats && Code == Success && Own.IsReceive)
      complete(At, Own, *Outcome);
    else if (IsFloats && Code == Success && At.Frame)
      record(At, Own, Peer, Tag);
    if (Own.Packed)
      Session::of(*At.Ctx).Buffers.give(*Own.Packed);
    return Code;
  }

  /// After a call that does not. Reverse mode need not know when a send completes.
  int suspend(int Code, const Request *Started) {
    if (!IsFloats || Code != Success || (At.Frame && !Own.IsReceive))
      return finish(Code);
    Own.Started = *Started;
    Session::of(*At.Ctx).suspend(Own);
    return Code;
  }

  /// After the call at `At` has completed a request.
  static void resume(const Site &At, Request Completed, Status &Outcome) {
    Session &Open = Session::of(*At.Ctx);
    Open.resume(Completed, [&](const Transfer &Done) {
      if (Done.IsReceive)
        complete(At, Done, Outcome);
      if (Done.Packed)
        Open.Buffers.give(*Done.Packed);
    });
  }

  void *Buffer;
  int Count;

private:
  Endpoint(const Site &At, const Site::Buffer &Of, void *Buffer, int Count, Datatype Type, int Peer,
           int Tag, Comm Among)
      : Buffer(Buffer), Count(Count), At(At) {
    if (Count <= 0 || Peer == NoRank || Among == NoComm)
      return;
    Own.Data = Region(At, Of, Type, Count);
    IsFloats = isReal(Own.Data.Kind);
    Session &Open = Session::of(*At.Ctx);
    if (At.Frame && Tag == Open.ledger().account(At.Where, Among).Box->HighestTag)
      refuse(At.Where, "has the tag MPI_TAG_UB, which reverse mode needs; use a lower one");
    if (!IsFloats)
      return;
    refuseIntercommunicator(At.Where, Among);
    Own.Where = At.Where;
    Own.Among = Among;
    Own.Start = Open.Starts++;
    Own.Buffer = Buffer;
    if (At.Frame)
      return;
    Own.Packed = &Open.Buffers.take(packedCount(Count, At.Width) * Own.Data.ElementBytes);
    this->Buffer = Own.Packed->begin();
  }

  static void record(const Site &At, const Transfer &Done, int Peer, int Tag) {
    Message Made = messageOf(Done.Where, Done.Data, Peer, Done.IsReceive);
    Made.Start = Done.Start;
    Made.Tag = Tag;
    Session::of(*At.Ctx).record(At, Done.Among, Made);
  }

  /// The status tells what a receive matched, and how much of its buffer that filled.
  static void complete(const Site &At, Transfer Done, Status &Outcome) {
    int Count = 0;
    MPI_Get_count(&Outcome, Done.Data.Type, &Count);
    if (Count == 0)
      return;
    if (Count == Undefined)
      refuse(Done.Where, "receives floats that were sent as another datatype; use the same one");
    Region &Data = Done.Data;
    Data.Count = At.Frame ? Count : unpackedCount(Count, At.Width);
    if (At.Frame)
      return record(At, Done, Outcome.Source, Outcome.Tag);
    const char *Values = Done.Packed->begin();
    const uint32_t Mark = sealFor(At);
    if (Count != packedCount(Data.Count, At.Width) ||
        memcmp(Values + Data.laneBytes() + Data.bytes(), &Mark, sizeof Mark) != 0)
      stop("%s receives floats without their tangents from rank %d; both ends of such a message "
           "must be inside requests of the same mode and width",
           Done.Where, Outcome.Source);
    memcpy(Done.Buffer, Values, Data.laneBytes());
    Data.write(Values + Data.laneBytes());
    MPI_Status_set_elements_x(&Outcome, Byte, int64_t(Data.laneBytes()));
    MPI_Status_set_cancelled(&Outcome, 0);
  }

  const Site &At;
  Transfer Own = {};
  int Peer = NoRank, Tag = 0;
  bool IsFloats = false;
};

/// Around a call that may complete some of `Requests`, and so overwrite them.
class Completion {
public:
  Completion(const Site &At, int Count, const Request *Requests, Status *Given)
      : Outcomes(Given), At(At) {
    if (Count <= 0 || !Requests || !Session::of(*At.Ctx).hasPending())
      return;
    if (isIgnored(Given))
      Outcomes = Memory.allocateArray<Status>(Count);
    Before = Memory.allocateArray<Request>(Count);
    for (int I = 0; I < Count; ++I)
      Before[I] = Requests[I];
  }

  /// `Count` have completed: those at `Indices`, or without these the first.
  int finish(int Code, int Count, const int *Indices = nullptr) const {
    if (Before && Code != Success)
      stop("%s fails with the error %d while floats are under way", At.Where, Code);
    for (int I = 0; Before && I < Count; ++I)
      Endpoint::resume(At, Before[Indices ? Indices[I] : I], Outcomes[I]);
    return Code;
  }

  Status *Outcomes;

private:
  const Site &At;
  Scratch Memory;
  Request *Before = nullptr;
};

// A probe cannot tell whether a message has tangents in it, but `MPI_Get_count` can, by its
// datatype. It knows the status of a probe by the flag for a cancelled request, which has no other
// use there.

inline void markProbed(const Site &At, Status *Outcome) {
  if (!At.Frame && !isIgnored(Outcome))
    MPI_Status_set_cancelled(Outcome, 1);
}

inline int countOf(const Site &At, const Status *Outcome, Datatype Type, int *Count,
                   Counting *Ask) {
  const int Code = Ask(Outcome, Type, Count);
  if (Code == Success && !At.Frame && *Count > 0 && ask(MPI_Test_cancelled, Outcome) &&
      isReal(elementOf(At.Where, Type)))
    *Count = int(unpackedCount(*Count, At.Width));
  return Code;
}

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

// What the pass calls in the place of each of MPI's functions. A rule does that function's work
// too.
#ifndef LIGASE_RUNTIME_MPI_ENTRIES_H
#define LIGASE_RUNTIME_MPI_ENTRIES_H

#include "mpi/Uneven.h"

#define LIGASE_RULE(Name, ...) LIGASE_ENTRY int LIGASE_MPI_ENTRY(Name)(const Site &At, __VA_ARGS__)

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

// Before and after the forward sweep.

LIGASE_ENTRY void LIGASE_MPI_ENTRY(begin)(Context *Ctx) { Session::open(*Ctx); }
LIGASE_ENTRY void LIGASE_MPI_ENTRY(end)(Context *Ctx) { Session::of(*Ctx).endForwardSweep(); }

/// The reverse of any call.
LIGASE_ENTRY void LIGASE_MPI_ENTRY(undo)(Step *const *Frame) {
  for (Step *Each = *Frame; Each; Each = Each->Earlier)
    Each->Owner->undo(*Each);
}

#define LIGASE_SEND_RULES(Blocking, Starting)                                                      \
  LIGASE_RULE(Blocking, const void *Buffer, int Count, Datatype Type, int To, int Tag,             \
              Comm Among) {                                                                        \
    Endpoint Out = Endpoint::sender(At, Buffer, Count, Type, To, Tag, Among);                      \
    return Out.finish(MPI_##Blocking(Out.Buffer, Out.Count, Type, To, Tag, Among));                \
  }                                                                                                \
  LIGASE_RULE(Starting, const void *Buffer, int Count, Datatype Type, int To, int Tag, Comm Among, \
              Request *Started) {                                                                  \
    Endpoint Out = Endpoint::sender(At, Buffer, Count, Type, To, Tag, Among);                      \
    return Out.suspend(MPI_##Starting(Out.Buffer, Out.Count, Type, To, Tag, Among, Started),       \
                       Started);                                                                   \
  }
LIGASE_SEND_RULES(Send, Isend)
LIGASE_SEND_RULES(Ssend, Issend)
LIGASE_SEND_RULES(Rsend, Irsend)

LIGASE_RULE(Recv, void *Buffer, int Count, Datatype Type, int From, int Tag, Comm Among,
            Status *Given) {
  Status Own, *Outcome = isIgnored(Given) ? &Own : Given;
  Endpoint In = Endpoint::receiver(At, Buffer, Count, Type, From, Tag, Among);
  return In.finish(MPI_Recv(In.Buffer, In.Count, Type, From, Tag, Among, Outcome), Outcome);
}

LIGASE_RULE(Irecv, void *Buffer, int Count, Datatype Type, int From, int Tag, Comm Among,
            Request *Started) {
  Endpoint In = Endpoint::receiver(At, Buffer, Count, Type, From, Tag, Among);
  return In.suspend(MPI_Irecv(In.Buffer, In.Count, Type, From, Tag, Among, Started), Started);
}

LIGASE_RULE(Sendrecv, const void *Sent, int SentCount, Datatype SentType, int To, int SentTag,
            void *Received, int Count, Datatype Type, int From, int Tag, Comm Among,
            Status *Given) {
  Status Own, *Outcome = isIgnored(Given) ? &Own : Given;
  Endpoint Out = Endpoint::sender(At, Sent, SentCount, SentType, To, SentTag, Among),
           In = Endpoint::receiver(At, Received, Count, Type, From, Tag, Among);
  return In.finish(Out.finish(MPI_Sendrecv(Out.Buffer, Out.Count, SentType, To, SentTag, In.Buffer,
                                           In.Count, Type, From, Tag, Among, Outcome)),
                   Outcome);
}

LIGASE_RULE(Sendrecv_replace, void *Buffer, int Count, Datatype Type, int To, int SentTag, int From,
            int Tag, Comm Among, Status *Given) {
  Status Own, *Outcome = isIgnored(Given) ? &Own : Given;
  Endpoint Out = Endpoint::sender(At, Buffer, Count, Type, To, SentTag, Among),
           In = Endpoint::receiver(At, Buffer, Count, Type, From, Tag, Among);
  const int Code =
      Out.Buffer == In.Buffer
          ? MPI_Sendrecv_replace(Buffer, Count, Type, To, SentTag, From, Tag, Among, Outcome)
          : MPI_Sendrecv(Out.Buffer, Out.Count, Type, To, SentTag, In.Buffer, In.Count, Type, From,
                         Tag, Among, Outcome);
  return In.finish(Out.finish(Code), Outcome);
}

LIGASE_RULE(Probe, int From, int Tag, Comm Among, Status *Outcome) {
  Endpoint::shieldGreetings(At, From, Tag, Among);
  const int Code = MPI_Probe(From, Tag, Among, Outcome);
  if (Code == Success)
    markProbed(At, Outcome);
  return Code;
}

LIGASE_RULE(Iprobe, int From, int Tag, Comm Among, int *IsThere, Status *Outcome) {
  Endpoint::shieldGreetings(At, From, Tag, Among);
  const int Code = MPI_Iprobe(From, Tag, Among, IsThere, Outcome);
  if (Code == Success && *IsThere)
    markProbed(At, Outcome);
  return Code;
}

LIGASE_RULE(Get_count, const Status *Outcome, Datatype Type, int *Count) {
  return countOf(At, Outcome, Type, Count, MPI_Get_count);
}

LIGASE_RULE(Get_elements, const Status *Outcome, Datatype Type, int *Count) {
  return countOf(At, Outcome, Type, Count, MPI_Get_elements);
}

LIGASE_RULE(Wait, Request *Awaited, Status *Given) {
  const Completion Around(At, 1, Awaited, Given);
  return Around.finish(MPI_Wait(Awaited, Around.Outcomes), 1);
}

LIGASE_RULE(Test, Request *Awaited, int *IsDone, Status *Given) {
  const Completion Around(At, 1, Awaited, Given);
  const int Code = MPI_Test(Awaited, IsDone, Around.Outcomes);
  return Around.finish(Code, Code == Success && *IsDone);
}

LIGASE_RULE(Waitall, int Count, Request *Awaited, Status *Given) {
  const Completion Around(At, Count, Awaited, Given);
  return Around.finish(MPI_Waitall(Count, Awaited, Around.Outcomes), Count);
}

LIGASE_RULE(Testall, int Count, Request *Awaited, int *AreDone, Status *Given) {
  const Completion Around(At, Count, Awaited, Given);
  const int Code = MPI_Testall(Count, Awaited, AreDone, Around.Outcomes);
  return Around.finish(Code, Code == Success && *AreDone ? Count : 0);
}

LIGASE_RULE(Waitany, int Count, Request *Awaited, int *Which, Status *Given) {
  const Completion Around(At, Count, Awaited, Given);
  const int Code = MPI_Waitany(Count, Awaited, Which, Around.Outcomes);
  return Around.finish(Code, Code == Success && *Which != Undefined, Which);
}

LIGASE_RULE(Testany, int Count, Request *Awaited, int *Which, int *IsDone, Status *Given) {
  const Completion Around(At, Count, Awaited, Given);
  const int Code = MPI_Testany(Count, Awaited, Which, IsDone, Around.Outcomes);
  return Around.finish(Code, Code == Success && *IsDone && *Which != Undefined, Which);
}

#define LIGASE_SOME_RULE(Name)                                                                     \
  LIGASE_RULE(Name, int Count, Request *Awaited, int *Done, int *Which, Status *Given) {           \
    const Completion Around(At, Count, Awaited, Given);                                            \
    const int Code = MPI_##Name(Count, Awaited, Done, Which, Around.Outcomes);                     \
    return Around.finish(Code, Code == Success && *Done != Undefined ? *Done : 0, Which);          \
  }
LIGASE_SOME_RULE(Waitsome)
LIGASE_SOME_RULE(Testsome)

LIGASE_RULE(Bcast, void *Buffer, int Count, Datatype Type, int Root, Comm Among) {
  const int Code = MPI_Bcast(Buffer, Count, Type, Root, Among);
  if (Code == Success && Count > 0)
    broadcast(At, {Buffer, Type, Count}, Root, Among);
  return Code;
}

LIGASE_RULE(Reduce, const void *Sent, void *Received, int Count, Datatype Type, Operation Combine,
            int Root, Comm Among) {
  return reduce(At, Sent, Received, Count, Type, Combine, &Root, Among);
}

LIGASE_RULE(Allreduce, const void *Sent, void *Received, int Count, Datatype Type,
            Operation Combine, Comm Among) {
  return reduce(At, Sent, Received, Count, Type, Combine, nullptr, Among);
}

LIGASE_RULE(Gather, const void *Sent, int SentCount, Datatype SentType, void *Received, int Count,
            Datatype Type, int Root, Comm Among) {
  const int Code = MPI_Gather(Sent, SentCount, SentType, Received, Count, Type, Root, Among);
  if (Code == Success)
    gather(At, {At, Pattern::Gather, Among, Root}, {Sent, SentType, SentCount},
           {Received, Type, Count});
  return Code;
}

LIGASE_RULE(Gatherv, const void *Sent, int SentCount, Datatype SentType, void *Received,
            const int *Counts, const int *Starts, Datatype Type, int Root, Comm Among) {
  const Role Own(Among, Root);
  Cargo Out(At, At.Sent, {Sent, SentType, SentCount}, Among, Own.AsLeaf, Root),
      In(At, At.Received, {Received, Type, 0, Counts, Starts}, Among, Own.AsRoot, 0,
         isInPlace(Sent) ? Root : -1);
  Out.pack();
  return In.unpack(MPI_Gatherv(Out.Passed.Buffer, Out.Passed.Count, SentType, In.buffer(),
                               In.Passed.Counts, In.Passed.Starts, Type, Root, Among));
}

LIGASE_RULE(Allgather, const void *Sent, int SentCount, Datatype SentType, void *Received,
            int Count, Datatype Type, Comm Among) {
  const int Code = MPI_Allgather(Sent, SentCount, SentType, Received, Count, Type, Among);
  if (Code == Success)
    gather(At, {At, Pattern::GatherToAll, Among}, {Sent, SentType, SentCount},
           {Received, Type, Count});
  return Code;
}

LIGASE_RULE(Allgatherv, const void *Sent, int SentCount, Datatype SentType, void *Received,
            const int *Counts, const int *Starts, Datatype Type, Comm Among) {
  const int Code = MPI_Allgatherv(Sent, SentCount, SentType, Received, Counts, Starts, Type, Among);
  if (Code == Success)
    gather(At, {At, Pattern::GatherToAll, Among}, {Sent, SentType, SentCount},
           {Received, Type, 0, Counts, Starts});
  return Code;
}

LIGASE_RULE(Scatter, const void *Sent, int SentCount, Datatype SentType, void *Received, int Count,
            Datatype Type, int Root, Comm Among) {
  const int Code = MPI_Scatter(Sent, SentCount, SentType, Received, Count, Type, Root, Among);
  if (Code == Success)
    scatter(At, {At, Pattern::Scatter, Among, Root}, {Sent, SentType, SentCount},
            {Received, Type, Count});
  return Code;
}

LIGASE_RULE(Scatterv, const void *Sent, const int *Counts, const int *Starts, Datatype SentType,
            void *Received, int Count, Datatype Type, int Root, Comm Among) {
  const Role Own(Among, Root);
  Cargo Out(At, At.Sent, {Sent, SentType, 0, Counts, Starts}, Among, Own.AsRoot, 0,
            isInPlace(Received) ? Root : -1),
      In(At, At.Received, {Received, Type, Count}, Among, Own.AsLeaf, Root);
  Out.pack();
  return In.unpack(MPI_Scatterv(Out.Passed.Buffer, Out.Passed.Counts, Out.Passed.Starts, SentType,
                                In.buffer(), In.Passed.Count, Type, Root, Among));
}

LIGASE_RULE(Alltoall, const void *Sent, int SentCount, Datatype SentType, void *Received, int Count,
            Datatype Type, Comm Among) {
  const int Code = MPI_Alltoall(Sent, SentCount, SentType, Received, Count, Type, Among);
  if (Code == Success)
    exchange(At, {At, Pattern::AllToAll, Among}, {Sent, SentType, SentCount},
             {Received, Type, Count});
  return Code;
}

LIGASE_RULE(Alltoallv, const void *Sent, const int *SentCounts, const int *SentStarts,
            Datatype SentType, void *Received, const int *Counts, const int *Starts, Datatype Type,
            Comm Among) {
  const Role Own(Among);
  Cargo Out(At, At.Sent, {Sent, SentType, 0, SentCounts, SentStarts}, Among, Own.Peers, 0),
      In(At, At.Received, {Received, Type, 0, Counts, Starts}, Among, Own.Peers, 0,
         isInPlace(Sent) ? Own.Rank : -1);
  (isInPlace(Sent) ? In : Out).pack();
  return In.unpack(MPI_Alltoallv(Out.Passed.Buffer, Out.Passed.Counts, Out.Passed.Starts, SentType,
                                 In.buffer(), In.Passed.Counts, In.Passed.Starts, Type, Among));
}

/// A communicator that the reverse sweep needs goes when the request ends.
LIGASE_RULE(Comm_free, Comm *Freed) {
  if (!At.Frame || !Freed || *Freed == NoComm || *Freed == World ||
      Session::of(*At.Ctx).letGo(At, *Freed))
    return MPI_Comm_free(Freed);
  Comm *Kept = At.Ctx->allocateArray<Comm>(1);
  *Kept = *Freed;
  *Freed = NoComm;
  At.Ctx->defer(
      [](void *Block, void *) {
        if (!isFinalized())
          MPI_Comm_free(static_cast<Comm *>(Block));
      },
      static_cast<void *>(Kept));
  return Success;
}

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

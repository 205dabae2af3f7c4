// MPI's C binding, in terms of one ABI.
//
// The headers of this folder are compiled once for each ABI, into a namespace of its own. The file
// that includes them has defined `Handle`, `Status`, the constants that differ and
// `createCommunicator`.
#ifndef LIGASE_RUNTIME_MPI_BINDING_H
#define LIGASE_RUNTIME_MPI_BINDING_H

#include "mpi/Site.h"

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

using Comm = Handle;
using Datatype = Handle;
using Group = Handle;
using Operation = Handle;
using Request = Handle;

constexpr int Success = 0, Undefined = -32766, Congruent = 1;

#define LIGASE_DEFINE(Name, Symbol, Number)                                                        \
  constexpr Operation Name = LIGASE_MPI_OPERATION(Symbol, Number);
LIGASE_MPI_OPERATIONS(LIGASE_DEFINE)

inline bool isInPlace(const void *Buffer) { return reinterpret_cast<intptr_t>(Buffer) == InPlace; }
inline bool isIgnored(const Status *Given) { return reinterpret_cast<intptr_t>(Given) == NoStatus; }
inline Status *ignored() { return reinterpret_cast<Status *>(NoStatus); }

using BlockingSend = int(const void *, int, Datatype, int, int, Comm);
using StartingSend = int(const void *, int, Datatype, int, int, Comm, Request *);
using Counting = int(const Status *, Datatype, int *);
using SomeCompletion = int(int, Request *, int *, int *, Status *);
using UniformRooted = int(const void *, int, Datatype, void *, int, Datatype, int, Comm);
using UniformToAll = int(const void *, int, Datatype, void *, int, Datatype, Comm);

// NOLINTBEGIN(readability-identifier-naming): the names are the library's.
extern "C" {
BlockingSend MPI_Send, MPI_Ssend, MPI_Rsend;
StartingSend MPI_Isend, MPI_Issend, MPI_Irsend;
int MPI_Recv(void *, int, Datatype, int, int, Comm, Status *);
int MPI_Irecv(void *, int, Datatype, int, int, Comm, Request *);
int MPI_Sendrecv(const void *, int, Datatype, int, int, void *, int, Datatype, int, int, Comm,
                 Status *);
int MPI_Sendrecv_replace(void *, int, Datatype, int, int, int, int, Comm, Status *);
int MPI_Probe(int, int, Comm, Status *);
int MPI_Iprobe(int, int, Comm, int *, Status *);

int MPI_Wait(Request *, Status *);
int MPI_Test(Request *, int *, Status *);
int MPI_Waitall(int, Request *, Status *);
int MPI_Testall(int, Request *, int *, Status *);
int MPI_Waitany(int, Request *, int *, Status *);
SomeCompletion MPI_Testany, MPI_Waitsome, MPI_Testsome;
int MPI_Cancel(Request *);

Counting MPI_Get_count, MPI_Get_elements;
int MPI_Test_cancelled(const Status *, int *);
int MPI_Status_set_elements_x(Status *, Datatype, int64_t);
int MPI_Status_set_cancelled(Status *, int);

int MPI_Barrier(Comm);
int MPI_Bcast(void *, int, Datatype, int, Comm);
int MPI_Reduce(const void *, void *, int, Datatype, Operation, int, Comm);
int MPI_Allreduce(const void *, void *, int, Datatype, Operation, Comm);
int MPI_Reduce_scatter_block(const void *, void *, int, Datatype, Operation, Comm);
int MPI_Reduce_scatter(const void *, void *, const int *, Datatype, Operation, Comm);
UniformRooted MPI_Gather, MPI_Scatter;
UniformToAll MPI_Allgather, MPI_Alltoall;
int MPI_Gatherv(const void *, int, Datatype, void *, const int *, const int *, Datatype, int, Comm);
int MPI_Scatterv(const void *, const int *, const int *, Datatype, void *, int, Datatype, int,
                 Comm);
int MPI_Allgatherv(const void *, int, Datatype, void *, const int *, const int *, Datatype, Comm);
int MPI_Alltoallv(const void *, const int *, const int *, Datatype, void *, const int *,
                  const int *, Datatype, Comm);

int MPI_Comm_rank(Comm, int *);
int MPI_Comm_size(Comm, int *);
int MPI_Comm_remote_size(Comm, int *);
int MPI_Comm_test_inter(Comm, int *);
int MPI_Comm_compare(Comm, Comm, int *);
int MPI_Comm_group(Comm, Group *);
int MPI_Group_incl(Group, int, const int *, Group *);
int MPI_Group_translate_ranks(Group, int, const int *, Group, int *);
int MPI_Group_free(Group *);
int MPI_Comm_free(Comm *);
int MPI_Comm_create_keyval(int (*)(Comm, int, void *, void *, void *, int *),
                           int (*)(Comm, int, void *, void *), int *, void *);
int MPI_Comm_get_attr(Comm, int, void *, int *);
int MPI_Comm_set_attr(Comm, int, void *);
int MPI_Type_size(Datatype, int *);
int MPI_Type_get_envelope(Datatype, int *, int *, int *, int *);
int MPI_Finalized(int *);
}
// NOLINTEND(readability-identifier-naming)

/// The answer to one of the many questions that have this form.
template <class Subject> int ask(int (*Question)(Subject, int *), Subject About) {
  int Answer = 0;
  Question(About, &Answer);
  return Answer;
}

/// How many ranks a call can name. Over an intercommunicator they are the other group.
inline int peersIn(Comm Among) {
  return ask(ask(MPI_Comm_test_inter, Among) ? MPI_Comm_remote_size : MPI_Comm_size, Among);
}

/// Whether they have the same processes in the same order.
inline bool areCongruent(Comm One, Comm Two) {
  int Likeness = 0;
  return One == Two || (MPI_Comm_compare(One, Two, &Likeness) == Success && Likeness == Congruent);
}

inline bool isFinalized() {
  int Answer = 0;
  MPI_Finalized(&Answer);
  return Answer;
}

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif

// Counts, through the profiling interface, the calls that send and the bytes that they are given.
#include <mpi.h>
#include <stdio.h>

enum { MESSAGES, MESSAGE_BYTES, COLLECTIVES, COLLECTIVE_BYTES, COUNTERS };
static long counters[COUNTERS];

static int rank(void) {
  int answer;
  PMPI_Comm_rank(MPI_COMM_WORLD, &answer);
  return answer;
}

static int size(void) {
  int answer;
  PMPI_Comm_size(MPI_COMM_WORLD, &answer);
  return answer;
}

static int total(const int *counts) {
  int sum = 0;
  for (int i = 0; i < size(); i++)
    sum += counts[i];
  return sum;
}

static void count(int counter, int elements, MPI_Datatype type) {
  int bytes;
  PMPI_Type_size(type, &bytes);
  counters[counter] += counter == MESSAGES || rank() == 0;
  counters[counter + 1] += (long)elements * bytes;
}

/* Prints a cell of a table: the totals over all ranks since the last. A collective counts once. */
void report_traffic(void) {
  long sums[COUNTERS];
  PMPI_Reduce(counters, sums, COUNTERS, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank() == 0) {
    if (sums[MESSAGES])
      printf(" %ld m (%ld)", sums[MESSAGES], sums[MESSAGE_BYTES]);
    if (sums[COLLECTIVES])
      printf(" %ld c (%ld)", sums[COLLECTIVES], sums[COLLECTIVE_BYTES]);
    printf(" |");
  }
  for (int i = 0; i < COUNTERS; i++)
    counters[i] = 0;
}

#define MESSAGE(Name, parameters, ...)                                                             \
  int MPI_##Name parameters {                                                                      \
    if (to != MPI_PROC_NULL)                                                                       \
      count(MESSAGES, n, t);                                                                       \
    return PMPI_##Name(__VA_ARGS__);                                                               \
  }
#define COLLECTIVE(Name, elements, parameters, ...)                                                \
  int MPI_##Name parameters {                                                                      \
    count(COLLECTIVES, elements, t);                                                               \
    return PMPI_##Name(__VA_ARGS__);                                                               \
  }
#define SENT const void *s, int n, MPI_Datatype t
#define RECEIVED void *r, int m, MPI_Datatype u
#define SENT_UNEVENLY const void *s, const int *ns, const int *from, MPI_Datatype t
#define RECEIVED_UNEVENLY void *r, const int *ms, const int *at, MPI_Datatype u
#define REDUCED const void *s, void *r, int n, MPI_Datatype t, MPI_Op op

int MPI_Barrier(MPI_Comm c) {
  count(COLLECTIVES, 0, MPI_INT);
  return PMPI_Barrier(c);
}

MESSAGE(Send, (SENT, int to, int tag, MPI_Comm c), s, n, t, to, tag, c)
MESSAGE(Isend, (SENT, int to, int tag, MPI_Comm c, MPI_Request *q), s, n, t, to, tag, c, q)
MESSAGE(Sendrecv, (SENT, int to, int tag, RECEIVED, int from, int g, MPI_Comm c, MPI_Status *z), s,
        n, t, to, tag, r, m, u, from, g, c, z)
COLLECTIVE(Bcast, rank() == root ? n : 0, (void *s, int n, MPI_Datatype t, int root, MPI_Comm c), s,
           n, t, root, c)
COLLECTIVE(Reduce, n, (REDUCED, int root, MPI_Comm c), s, r, n, t, op, root, c)
COLLECTIVE(Allreduce, n, (REDUCED, MPI_Comm c), s, r, n, t, op, c)
COLLECTIVE(Reduce_scatter_block, size() * n, (REDUCED, MPI_Comm c), s, r, n, t, op, c)
COLLECTIVE(Reduce_scatter, total(ns),
           (const void *s, void *r, const int *ns, MPI_Datatype t, MPI_Op op, MPI_Comm c), s, r, ns,
           t, op, c)
COLLECTIVE(Gather, n, (SENT, RECEIVED, int root, MPI_Comm c), s, n, t, r, m, u, root, c)
COLLECTIVE(Gatherv, n, (SENT, RECEIVED_UNEVENLY, int root, MPI_Comm c), s, n, t, r, ms, at, u, root,
           c)
COLLECTIVE(Scatter, rank() == root ? size() * n : 0, (SENT, RECEIVED, int root, MPI_Comm c), s, n,
           t, r, m, u, root, c)
COLLECTIVE(Scatterv, rank() == root ? total(ns) : 0,
           (SENT_UNEVENLY, RECEIVED, int root, MPI_Comm c), s, ns, from, t, r, m, u, root, c)
COLLECTIVE(Allgather, n, (SENT, RECEIVED, MPI_Comm c), s, n, t, r, m, u, c)
COLLECTIVE(Allgatherv, n, (SENT, RECEIVED_UNEVENLY, MPI_Comm c), s, n, t, r, ms, at, u, c)
COLLECTIVE(Alltoall, size() * n, (SENT, RECEIVED, MPI_Comm c), s, n, t, r, m, u, c)
COLLECTIVE(Alltoallv, total(ns), (SENT_UNEVENLY, RECEIVED_UNEVENLY, MPI_Comm c), s, ns, from, t, r,
           ms, at, u, c)

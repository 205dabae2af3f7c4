// Derivatives take nothing that the program needs: no receive of its own gets their messages, freed
// communicators go back to the library, and a rank with nothing to give is asked for nothing.
// RUN: env LIGASE_STRICT=1 %mpicc -O2 %s -o %t -lm -pthread
// RUN: %mpirun 1 %t && %mpirun 2 %t && %mpirun 3 %t

#include "ranks.h"

#include <pthread.h>

#define D MPI_DOUBLE
#define IGNORE MPI_STATUS_IGNORE
#define EXPECT(got, want) expect(__func__, #got, got, want, 1e-14)

static int last;

static double pass(const double *x, MPI_Comm *among) {
  double y = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0)
    MPI_Isend(x, 1, D, last, 0, *among, &request);
  if (rank == last)
    MPI_Recv(&y, 1, D, 0, 0, *among, IGNORE);
  MPI_Wait(&request, IGNORE);
  return y * y;
}

typedef struct {
  MPI_Request request;
  char text[64];
} Listener;

static void listen_to_all(Listener *listener) {
  MPI_Irecv(listener->text, 64, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &listener->request);
}

static void expect_silence(Listener *listener) {
  MPI_Status status;
  int is_cancelled;
  MPI_Barrier(WORLD);
  MPI_Cancel(&listener->request);
  MPI_Wait(&listener->request, &status);
  MPI_Test_cancelled(&status, &is_cancelled);
  EXPECT(is_cancelled, 1);
  MPI_Barrier(WORLD);
}

// A wildcard waits on the sender from before the request, and on the receiver from between the
// halves of two tapes. This comes first, so that it also meets the making of the channel.
static void wildcards(void) {
  const double x[2] = {3, 4};
  double g[2] = {0};
  MPI_Comm world = WORLD;
  Listener listener;
  if (rank != last)
    listen_to_all(&listener);
  void *first = __enzyme_augmentfwd((void *)pass, x, g, enzyme_const, &world);
  void *second = __enzyme_augmentfwd((void *)pass, x + 1, g + 1, enzyme_const, &world);
  if (rank == last)
    listen_to_all(&listener);
  __enzyme_reverse((void *)pass, x + 1, g + 1, enzyme_const, &world, 1.0, second);
  __enzyme_reverse((void *)pass, x, g, enzyme_const, &world, 1.0, first);
  expect_silence(&listener);
  EXPECT(g[0], rank == 0 ? 6 : 0);
  EXPECT(g[1], rank == 0 ? 8 : 0);
}

/* Only the odd ranks give or get anything. The others name another datatype, or none. */
static double sparse(const double *x) {
  const int own = rank % 2, root = size > 1;
  const MPI_Datatype type = own ? D : rank == 0 ? MPI_BYTE : MPI_INT;
  int counts[MOST_RANKS], mutual[MOST_RANKS], starts[MOST_RANKS], numbers[MOST_RANKS];
  for (int other = 0; other < size; other++)
    counts[other] = other % 2, mutual[other] = own * counts[other], starts[other] = other;
  double y[N] = {0};
  MPI_Gatherv(x, own, type, y, counts, starts, D, 0, WORLD);
  MPI_Scatterv(x + 1, counts, starts, D, y + 4, own, type, 0, WORLD);
  MPI_Alltoallv(x + 2, mutual, starts, type, y + 5, mutual, starts, type, WORLD);
  // On one rank, MPICH 4.0 itself lets a wildcard take a message of this call.
  if (size > 1)
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, type, y + 4, mutual, starts, type, WORLD);
  MPI_Allgatherv(x + 3, own, type, y + 8, counts, starts, D, WORLD);
  MPI_Gather(x, 0, MPI_BYTE, y, 0, D, 0, WORLD);
  // The other way round: integers move, and the empty ranks speak of floats.
  MPI_Gatherv(&rank, own, own ? MPI_INT : D, numbers, counts, starts, MPI_INT, root, WORLD);
  return score(N, y) * x[0];
}

CASE(empty_blocks) { return sparse(x); }

static void empty_blocks_and_wildcards(void) {
  Listener listener;
  listen_to_all(&listener);
  CHECK(empty_blocks);
  expect_silence(&listener);
}

static int key, alive, most_alive;

static int count_deletion(MPI_Comm comm, int of, void *value, void *more) {
  return alive--, MPI_SUCCESS;
}

static double steps(const double *x, int count) {
  double total = 0;
  for (int step = 0; step < count; step++) {
    MPI_Comm own;
    double sum, y = step * *x, before;
    step % 2 ? MPI_Comm_dup(WORLD, &own) : MPI_Comm_split(WORLD, 0, rank, &own);
    MPI_Comm_set_attr(own, key, NULL);
    most_alive = ++alive > most_alive ? alive : most_alive;
    MPI_Allreduce(x, &sum, 1, D, MPI_SUM, own);
    MPI_Sendrecv(&y, 1, D, next, 0, &before, 1, D, MPI_ANY_SOURCE, MPI_ANY_TAG, own, IGNORE);
    MPI_Comm_free(&own);
    total += sum + (1 + rank) * before;
  }
  return total;
}

// On one rank there are more than MPICH has. The attribute shows the same on any number.
static void communicators(void) {
  const int count = size == 1 ? 5000 : 100;
  const double x = 1;
  double g = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, NULL);
  __enzyme_autodiff((void *)steps, &x, &g, count);
  EXPECT(g, size * count + (1 + next) * count * (count - 1) / 2);
  EXPECT(most_alive < 10, 1);
  EXPECT(alive, 0);
}

static double pass_and_free(const double *x, MPI_Comm *among, int who) {
  const double result = pass(x, among);
  if (rank == who)
    MPI_Comm_free(among);
  return result;
}

// One end frees the communicator inside the request and the other after it, and the tape is
// reversed twice.
static void one_sided_free(void) {
  for (int who = 0; who < size; who++) {
    const double x = 3;
    double g = 0;
    MPI_Comm own;
    MPI_Comm_dup(WORLD, &own);
    void *tape = __enzyme_augmentfwd((void *)pass_and_free, &x, &g, enzyme_const, &own, who);
    __enzyme_reverse((void *)pass_and_free, enzyme_nofree, &x, &g, enzyme_const, &own, who, 1.0,
                     tape);
    __enzyme_reverse((void *)pass_and_free, &x, &g, enzyme_const, &own, who, 10.0, tape);
    EXPECT(g, rank == 0 ? 66 : 0);
    if (rank != who)
      MPI_Comm_free(&own);
  }
}

typedef struct {
  MPI_Comm among;
  double x, g;
} Work;

static void *repeat(void *given) {
  Work *work = given;
  for (int i = 0; i < 20; i++)
    __enzyme_autodiff((void *)pass, &work->x, &work->g, enzyme_const, &work->among);
  return NULL;
}

// Threads with communicators of their own share a channel.
static void threads(void) {
  Work work[2] = {{.x = 1}, {.x = 100}};
  pthread_t other;
  MPI_Comm_dup(WORLD, &work[0].among), MPI_Comm_dup(WORLD, &work[1].among);
  pthread_create(&other, NULL, repeat, &work[1]);
  repeat(&work[0]);
  pthread_join(other, NULL);
  EXPECT(work[0].g, rank == 0 ? 40 : 0);
  EXPECT(work[1].g, rank == 0 ? 4000 : 0);
}

int main(void) {
  start_for(MPI_THREAD_MULTIPLE);
  last = size - 1;
  wildcards(), empty_blocks_and_wildcards(), communicators(), one_sided_free(), threads();
  return finish();
}

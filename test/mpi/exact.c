// What differences cannot check: ranks that disagree on what is active, ties, the order in which
// wildcards matched, and several tapes at once.
// RUN: env LIGASE_STRICT=1 %mpicc -O2 %s -o %t -lm
// RUN: %mpirun 1 %t && %mpirun 3 %t
// RUN: env LIGASE_STRICT=1 %mpicc -O0 %s -o %t -lm
// RUN: %mpirun 4 %t

#include "ranks.h"

#include <malloc.h>
#include <unistd.h>

#define D MPI_DOUBLE
#define IGNORE MPI_STATUS_IGNORE
#define EXPECT(got, want) expect(__func__, #got, got, want, 1e-14)

void __ligase_drop_tape(void *);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

/* The previous rank's x, times the sum of all. */
static double product(const double *x) {
  double before, sum;
  MPI_Sendrecv(x, 1, D, next, 0, &before, 1, D, previous, 0, WORLD, IGNORE);
  MPI_Allreduce(x, &sum, 1, D, MPI_SUM, WORLD);
  return before * sum;
}

// Rank 1 has nothing active at compile time, and rank 2 at run time.
static void disagree(void) {
  const double x = 1 + rank, total = size * (size + 1) / 2, one = 1;
  double g = 0, tangent;
  if (rank == 1) {
    tangent = __enzyme_fwddiff((void *)product, enzyme_const, &x);
    __enzyme_autodiff((void *)product, enzyme_const, &x);
  } else {
    tangent = __enzyme_fwddiff((void *)product, &x, rank == 2 ? &x : &one);
    __enzyme_autodiff((void *)product, &x, rank == 2 ? &x : &g);
  }
  EXPECT(tangent, (previous != 1 && previous != 2) * total + (1 + previous) * (size - 2));
  EXPECT(g, rank == 1 || rank == 2 ? 0 : 2 * total);
  EXPECT(x, 1 + rank);
}

static void share(double *y) { MPI_Bcast(y, 1, D, 0, WORLD); }

// A constant buffer drops what it receives.
static void drop(void) {
  double y = 5 + rank, dy = 1 + rank;
  __enzyme_fwddiff((void *)share, &y, rank == 1 ? &y : &dy);
  EXPECT(y, 5);
  EXPECT(dy, rank == 1 ? 2 : 1);
  dy = 1;
  if (rank == 1)
    __enzyme_autodiff((void *)share, enzyme_const, &y);
  else
    __enzyme_autodiff((void *)share, &y, &dy);
  EXPECT(dy, rank == 0 ? size - 1 : rank == 1);
}

static void share_quietly(double *y) { MPI_Bcast(y, 1, D, 0, WORLD); }
void *__enzyme_inactivefn = (void *)share_quietly;

static void share_some(double *y, int quiet) { rank == quiet ? share_quietly(y) : share(y); }

// So does an inactive function, which must still take part.
static void inactive(void) {
  for (int quiet = 0; quiet < 2; quiet++) {
    double y = rank, dy = 3;
    __enzyme_fwddiff((void *)share_some, &y, &dy, quiet);
    EXPECT(dy, rank == 0 || (quiet == 1 && rank != 1) ? 3 : 0);
    dy = 1;
    __enzyme_autodiff((void *)share_some, &y, &dy, quiet);
    EXPECT(dy, rank > 0 ? 0 : quiet == 0 ? 1 : size - 1);
  }
}

static double total_in(double x, double *work) {
  MPI_Allreduce(&x, work, 1, D, MPI_SUM, WORLD);
  return *work;
}

// Constant memory may receive active values.
static void scratch(void) {
  double work;
  EXPECT(__enzyme_fwddiff((void *)total_in, 1.0, 2.0, enzyme_const, &work), 2 * size);
}

static double extremes(const double *x) {
  double most, least = 0;
  MPI_Allreduce(x, &most, 1, D, MPI_MAX, WORLD);
  MPI_Reduce(x + 1, &least, 1, D, MPI_MIN, 0, WORLD);
  return most + 10 * least;
}

// The lowest of the ranks that tie wins, and a loser's NaN goes nowhere.
static void ties(void) {
  const double x[2] = {rank ? 1 : 0, rank ? -1 : 0},
               v[2] = {rank == 1 ? 3 : NAN, rank == 1 ? 5 : NAN};
  double g[2] = {0};
  __enzyme_autodiff((void *)extremes, x, g);
  EXPECT(g[0], rank == 1 ? size : 0);
  EXPECT(g[1], rank == 1 ? 10 : 0);
  EXPECT(__enzyme_fwddiff((void *)extremes, x, v), rank == 0 ? 53 : 3);
}

/* Rank 0 weighs the k-th to arrive by k. The early ranks have turned back before the last sends. */
static double race(const double *x, int *order, int late) {
  if (rank > 0) {
    double go, reply;
    MPI_Recv(&go, 1, D, 0, 0, WORLD, IGNORE);
    usleep(rank == late ? 30000 : 0);
    reply = go * *x;
    MPI_Send(&reply, 1, D, 0, rank, WORLD);
    return 0;
  }
  double got[MOST_RANKS], sum = 0;
  MPI_Request requests[MOST_RANKS];
  MPI_Status statuses[MOST_RANKS];
  for (int k = 1; k < size; k++)
    MPI_Irecv(got + k, 1, D, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests + k);
  for (int k = 1; k < size; k++)
    MPI_Send(x, 1, D, k, 0, WORLD);
  MPI_Waitall(size - 1, requests + 1, statuses + 1);
  for (int k = 1; k < size; k++)
    sum += k * got[k], order[statuses[k].MPI_SOURCE] = k;
  return sum;
}

static void wildcards(void) {
  for (int late = 1; late < 3; late++) {
    const double x = 2 + rank, v = rank;
    double g = 0, want = 0;
    int order[MOST_RANKS] = {0};
    __enzyme_autodiff((void *)race, &x, &g, enzyme_const, order, late);
    MPI_Bcast(order, size, MPI_INT, 0, WORLD);
    for (int k = 1; k < size; k++)
      want += order[k] * (2 + k);
    EXPECT(g, rank ? 2 * order[rank] : want);

    const double tangent = __enzyme_fwddiff((void *)race, &x, &v, enzyme_const, order, late);
    want = 0;
    for (int k = 1; rank == 0 && k < size; k++)
      want += order[k] * 2 * k;
    EXPECT(tangent, want);
  }
}

static double pass(const double *x, int from, int to) {
  double y = 0;
  if (rank == from)
    MPI_Send(x, 1, D, to, 0, WORLD);
  if (rank == to)
    MPI_Recv(&y, 1, D, from, MPI_ANY_TAG, WORLD, IGNORE);
  return y * y;
}

/* Rank 0 takes one message from any rank, and then waits. */
static double take_any(const double *x) {
  double y = 0;
  if (rank == 1)
    MPI_Send(x, 1, D, 0, 0, WORLD);
  if (rank == 0) {
    MPI_Recv(&y, 1, D, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 2, 0, WORLD);
    usleep(30000);
  }
  if (rank == 2)
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
  return y;
}

// Rank 2 is reversing the second request while rank 0 is still in the first. The others make none.
static void overtake(void) {
  const double x = 3;
  double g = 0;
  if (rank < 3)
    __enzyme_autodiff((void *)take_any, &x, &g);
  if (rank == 0 || rank == 2)
    __enzyme_autodiff((void *)pass, &x, &g, 2, 0);
  EXPECT(g, rank == 1 ? 1 : rank == 2 ? 6 : 0);
}

// Between the halves of several tapes, the program's own wildcards get only its own messages.
static void tapes(void) {
  const double x[2] = {3, 4};
  double g[2] = {0};
  MPI_Barrier(WORLD);
  void *first = __enzyme_augmentfwd((void *)pass, x, g, 1, 0);
  void *second = __enzyme_augmentfwd((void *)pass, x + 1, g + 1, 1, 0);
  __ligase_drop_tape(__enzyme_augmentfwd((void *)pass, x, g, 0, 1));
  __enzyme_reverse((void *)pass, x + 1, g + 1, 1, 0, 1.0, second);
  int word[8] = {7};
  if (rank == 2)
    usleep(30000), MPI_Send(word, 1, MPI_INT, 0, 5, WORLD);
  if (rank == 0) {
    MPI_Status status;
    MPI_Recv(word, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    EXPECT(status.MPI_TAG, 5);
  }
  __enzyme_reverse((void *)pass, x, g, 1, 0, 1.0, first);
  EXPECT(g[0], rank == 1 ? 6 : 0);
  EXPECT(g[1], rank == 1 ? 8 : 0);
}

/* The standard's example of a program with two outcomes, if a broadcast need not make all wait. */
static double around_broadcast(const double *x, int *first_source) {
  double shared = *x, first = 0, second = 0;
  MPI_Status status;
  if (rank == 1)
    MPI_Recv(&first, 1, D, MPI_ANY_SOURCE, 0, WORLD, &status), *first_source = status.MPI_SOURCE;
  if (rank == 2)
    usleep(30000), MPI_Send(x, 1, D, 1, 0, WORLD);
  MPI_Bcast(&shared, 1, D, 0, WORLD);
  if (rank == 0)
    MPI_Send(x, 1, D, 1, 0, WORLD);
  if (rank == 1)
    MPI_Recv(&second, 1, D, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
  return shared + 10 * first + 100 * second;
}

// Reverse mode takes the outcome that it is sure to be able to retrace.
static void straddle(void) {
  const double x = 1;
  double g = 0;
  int first_source = 2;
  MPI_Barrier(WORLD);
  __enzyme_autodiff((void *)around_broadcast, &x, &g, enzyme_const, &first_source);
  EXPECT(first_source, 2);
  EXPECT(g, rank == 0 ? size + 100 : rank == 2 ? 10 : 0);
}

static void scale(long step, void *y) {
  int place;
  MPI_Comm_rank(WORLD, &place);
  *(double *)y *= 2 + place;
}

static double steps(const double *x) {
  double y = *x;
  __ligase_checkpoint(3, 2, scale, &y);
  MPI_Allreduce(MPI_IN_PLACE, &y, 1, D, MPI_SUM, WORLD);
  return y;
}

// A checkpointed loop may ask for its rank, and others may communicate around it.
static void checkpoint(void) {
  const double x = 1;
  double g = 0;
  __enzyme_autodiff((void *)steps, &x, &g);
  EXPECT(g, size * pow(2 + rank, 3));
}

static double alone(const double *x) {
  double y;
  MPI_Request requests[2];
  MPI_Irecv(&y, 1, D, 0, MPI_ANY_TAG, MPI_COMM_SELF, &requests[0]);
  MPI_Isend(x, 1, D, 0, 0, MPI_COMM_SELF, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  return y;
}

// On one rank, since the library takes memory for what others send.
static void no_growth(void) {
  const double x = 1;
  double g = 0, sum = 0;
  size_t held = 0;
  for (int i = 0; i < 2000; i++) {
    held = i == 10 ? mallinfo2().uordblks : held;
    __enzyme_autodiff((void *)alone, &x, &g);
    sum += __enzyme_fwddiff((void *)alone, &x, &g);
  }
  EXPECT(g, 2000);
  EXPECT(sum, 2000 * 2001 / 2);
  EXPECT(mallinfo2().uordblks > held + 16000, 0);
}

int main(void) {
  start();
  if (size == 1)
    return no_growth(), finish();
  disagree(), drop(), inactive(), ties(), scratch(), wildcards();
  MPI_Barrier(WORLD);
  overtake(), tapes(), straddle(), checkpoint();
  return finish();
}

// Messages from rank to rank.
// RUN: env LIGASE_STRICT=1 %mpicc -O2 -g %s -o %t -lm
// RUN: %mpirun 1 %t && %mpirun 2 %t && %mpirun 3 %t && %mpirun 4 %t
// RUN: env LIGASE_STRICT=1 %mpicc -O0 %s -o %t -lm
// RUN: %mpirun 2 %t
// RUN: env LIGASE_STRICT=1 %mpicc -O3 -march=native %s -o %t -lm
// RUN: %mpirun 3 %t

#include "ranks.h"

#include <complex.h>

#define IGNORE MPI_STATUS_IGNORE

static void square(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = x[i] * x[i + 1] + x[i];
}

// The values pass down the line, and each buffer is written again after it is sent.
CASE(pipeline) {
  double y[4] = {x[0], x[1], x[2], x[3]};
  if (rank > 0)
    MPI_Recv(y, 4, MPI_DOUBLE, rank - 1, 7, WORLD, IGNORE);
  for (int i = 0; i < 4; i++)
    y[i] *= x[4 + i];
  if (rank + 1 < size)
    (rank % 2 ? MPI_Ssend : MPI_Send)(y, 4, MPI_DOUBLE, rank + 1, 7, WORLD);
  y[1] = y[2] * y[3];
  return score(4, y);
}

// The other ranks run the request too, and make no call.
CASE(pair) {
  double y[2] = {x[0], x[1]};
  if (rank == 0 && size > 1)
    MPI_Send(x + 2, 2, MPI_DOUBLE, 1, 0, WORLD);
  else if (rank == 1)
    MPI_Recv(y, 2, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
  return score(2, y);
}

// A message may be shorter than its buffer, or have nowhere to go.
CASE(shift) {
  double y[6];
  square(6, x, y);
  const double before = y[0] * y[1];
  MPI_Status status;
  int count;
  MPI_Sendrecv(x, 1 + rank, MPI_DOUBLE, next ? next : MPI_PROC_NULL, 1, y, 6, MPI_DOUBLE,
               rank ? previous : MPI_PROC_NULL, 1, WORLD, &status);
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  MPI_Sendrecv_replace(y + 1, 3, MPI_DOUBLE, previous, 2, next, 2, WORLD, IGNORE);
  MPI_Sendrecv_replace(y, 2, MPI_DOUBLE, next ? next : MPI_PROC_NULL, 2,
                       rank ? previous : MPI_PROC_NULL, 2, WORLD, IGNORE);
  return before + score(6, y) * (1 + count);
}

CASE(halo) {
  double u[6], v[6];
  square(6, x, u);
  for (int step = 0; step < 2; step++) {
    MPI_Request requests[4];
    MPI_Irecv(u, 1, MPI_DOUBLE, previous, 0, WORLD, &requests[0]);
    MPI_Irecv(u + 5, 1, MPI_DOUBLE, next, 1, WORLD, &requests[1]);
    MPI_Isend(u + 4, 1, MPI_DOUBLE, next, 0, WORLD, &requests[2]);
    MPI_Issend(u + 1, 1, MPI_DOUBLE, previous, 1, WORLD, &requests[3]);
    for (int i = 2; i < 4; i++)
      v[i] = u[i - 1] * u[i + 1] - u[i];
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int i = 1; i < 5; i += 3)
      v[i] = u[i - 1] * u[i + 1] - u[i];
    memcpy(u + 1, v + 1, 4 * sizeof(double));
  }
  return score(6, u);
}

// Messages of one size are taken in another order than they were sent, and waited for in a third.
CASE(reordered) {
  const int sent_tags[4] = {5, 6, 5, 5}, received_tags[4] = {6, 5, MPI_ANY_TAG, 5};
  const int order[4] = {2, 0, 3, 1};
  double y[8];
  MPI_Request sends[4], receives[4];
  for (int i = 0; i < 4; i++)
    MPI_Irecv(y + 2 * i, 2, MPI_DOUBLE, previous, received_tags[i], WORLD, &receives[i]);
  MPI_Barrier(WORLD);
  for (int i = 0; i < 4; i++)
    MPI_Irsend(x + 2 * i, 2, MPI_DOUBLE, next, sent_tags[i], WORLD, &sends[i]);
  for (int i = 0; i < 4; i++)
    MPI_Wait(&receives[order[i]], IGNORE);
  MPI_Waitall(4, sends, MPI_STATUSES_IGNORE);
  return score(8, y);
}

CASE(completions) {
  double y[6];
  MPI_Request r[6], sends[5];
  MPI_Status statuses[2];
  int done = 0, which[2], count;
  for (int i = 0; i < 6; i++)
    MPI_Irecv(y + i, 1, MPI_DOUBLE, previous, i, WORLD, &r[i]);
  MPI_Barrier(WORLD);
  MPI_Rsend(x + 5, 1, MPI_DOUBLE, next, 5, WORLD);
  for (int i = 0; i < 5; i++)
    MPI_Isend(x + i, 1, MPI_DOUBLE, next, i, WORLD, &sends[i]);
  while (!done)
    MPI_Test(&r[0], &done, IGNORE);
  for (done = 0; !done;)
    MPI_Testany(2, r, which, &done, IGNORE);
  MPI_Waitany(3, r, which, IGNORE);
  MPI_Waitsome(4, r, &count, which, statuses);
  for (count = 0; count == 0;)
    MPI_Testsome(5, r, &count, which, MPI_STATUSES_IGNORE);
  for (done = 0; !done;)
    MPI_Testall(6, r, &done, MPI_STATUSES_IGNORE);
  MPI_Waitall(5, sends, MPI_STATUSES_IGNORE);
  return score(6, y);
}

// Workers have turned back while the master still takes any message. An empty one stops them.
CASE(farm) {
  double job[3], results[3 * MOST_RANKS] = {0};
  MPI_Status status;
  if (rank > 0) {
    for (;;) {
      MPI_Recv(job, 3, MPI_DOUBLE, 0, MPI_ANY_TAG, WORLD, &status);
      if (status.MPI_TAG == 99)
        return score(3, job);
      job[0] = job[1] * job[2] * x[0];
      MPI_Send(job, 1, MPI_DOUBLE, 0, status.MPI_TAG, WORLD);
    }
  }
  for (int worker = 1; worker < size; worker++)
    MPI_Send(x + worker, 3, MPI_DOUBLE, worker, worker, WORLD);
  for (int left = 2 * (size - 1); left > 0; left--) {
    MPI_Recv(job, 3, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    const int tag = status.MPI_TAG;
    results[tag] = job[0];
    if (tag < size)
      MPI_Send(x + tag + 5, 3, MPI_DOUBLE, status.MPI_SOURCE, tag + size, WORLD);
    else
      MPI_Send(NULL, 0, MPI_INT, status.MPI_SOURCE, 99, WORLD);
  }
  return score(2 * size, results) + x[0];
}

CASE(probed) {
  MPI_Request sends[2];
  const int lengths[3] = {1 + rank, 2, 5};
  MPI_Isend(x, 1 + rank, MPI_DOUBLE, next, 3, WORLD, &sends[0]);
  MPI_Isend(lengths, 3, MPI_INT, next, 4, WORLD, &sends[1]);
  MPI_Status status;
  int count, elements, integers, is_there = 0, told[3];
  MPI_Probe(previous, MPI_ANY_TAG, WORLD, &status);
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  MPI_Get_elements(&status, MPI_DOUBLE, &elements);
  double *y = malloc(count * sizeof(double));
  MPI_Recv(y, count, MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, WORLD, &status);
  int received;
  MPI_Get_count(&status, MPI_DOUBLE, &received);
  while (!is_there)
    MPI_Iprobe(MPI_ANY_SOURCE, 4, WORLD, &is_there, &status);
  MPI_Get_count(&status, MPI_INT, &integers);
  MPI_Recv(told, integers, MPI_INT, previous, 4, WORLD, IGNORE);
  MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
  const double result = score(count, y) * (told[0] + elements + integers + received);
  free(y);
  return result;
}

// These are too long to be buffered, so a send that waited for its receive would wait for ever.
CASE(long_messages) {
  enum { LONG = 20000 };
  double *out = malloc(LONG * sizeof(double)), *in = malloc(LONG * sizeof(double)), total;
  for (int i = 0; i < LONG; i++)
    out[i] = x[i % N] * x[0];
  MPI_Request sent;
  MPI_Isend(out, LONG, MPI_DOUBLE, next, 0, WORLD, &sent);
  MPI_Allreduce(x, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  MPI_Recv(in, LONG, MPI_DOUBLE, previous, 0, WORLD, IGNORE);
  MPI_Wait(&sent, IGNORE);
  const double result = total * (score(N, in) + score(N, in + LONG - N));
  free(out), free(in);
  return result;
}

// The buffers have no shadows of the caller's, and the handles are kept beside floats.
double inbox[2];
struct {
  MPI_Comm comm;
  MPI_Request request;
  double *cells, weight;
} grid;

CASE(globals) {
  grid.weight = x[4];
  MPI_Irecv(grid.cells, 2, MPI_DOUBLE, previous, 0, grid.comm, &grid.request);
  MPI_Send(x, 2, MPI_DOUBLE, next, 0, grid.comm);
  MPI_Wait(&grid.request, IGNORE);
  grid.cells[0] *= grid.weight;
  MPI_Sendrecv(grid.cells, 2, MPI_DOUBLE, next, 1, inbox, 2, MPI_DOUBLE, previous, 1, grid.comm,
               IGNORE);
  return score(2, inbox);
}

static MPI_Datatype chosen;

CASE(other_types) {
  double complex z = x[0] + x[1] * I;
  long double wide = x[2] * x[3];
  double y = x[4];
  MPI_Sendrecv_replace(&z, 1, MPI_C_DOUBLE_COMPLEX, next, 0, previous, 0, WORLD, IGNORE);
  MPI_Sendrecv_replace(&wide, 1, MPI_LONG_DOUBLE, next, 0, previous, 0, WORLD, IGNORE);
  MPI_Sendrecv_replace(&y, 1, chosen, next, 0, previous, 0, WORLD, IGNORE);
  return creal(z * z) * x[5] + (double)wide * x[6] + y * x[7];
}

CASE(single) {
  float out[3] = {x[0], x[1], x[2]}, in[3], copy[3];
  MPI_Sendrecv(out, 3, MPI_FLOAT, next, 0, in, 3, MPI_FLOAT, previous, 0, WORLD, IGNORE);
  memcpy(copy, in, sizeof in);
  return copy[0] * x[3] + copy[1] * copy[2];
}

CASE(own_communicator) {
  MPI_Comm half;
  int place, count;
  double y[2];
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Comm_rank(half, &place);
  MPI_Comm_size(half, &count);
  MPI_Sendrecv(x, 1, MPI_DOUBLE, (place + 1) % count, 0, y, 1, MPI_DOUBLE, MPI_ANY_SOURCE,
               MPI_ANY_TAG, half, IGNORE);
  MPI_Sendrecv(x + 1, 1, MPI_DOUBLE, next, 0, y + 1, 1, MPI_DOUBLE, previous, 0, WORLD, IGNORE);
  MPI_Comm_free(&half);
  return score(2, y) + (half == MPI_COMM_NULL) * x[2];
}

int main(void) {
  start();
  chosen = MPI_DOUBLE;
  grid.comm = WORLD, grid.cells = malloc(2 * sizeof(double));
  CHECK(pipeline), CHECK(pair), CHECK(shift), CHECK(halo), CHECK(reordered), CHECK(completions);
  CHECK(farm), CHECK(probed), CHECK(long_messages), CHECK(other_types), CHECK_SINGLE(single);
  CHECK(own_communicator), CHECK(globals);
  return finish();
}

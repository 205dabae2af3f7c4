// Each collective, apart and in place.
// RUN: env LIGASE_STRICT=1 %mpicc -O2 -g %s -o %t -lm
// RUN: %mpirun 1 %t && %mpirun 2 %t && %mpirun 3 %t && %mpirun 4 %t
// RUN: env LIGASE_STRICT=1 %mpicc -O0 %s -o %t -lm
// RUN: %mpirun 2 %t

#include "ranks.h"

#include <complex.h>

#define D MPI_DOUBLE
#define ROOT (size - 1)

// One block is empty, and the others are out of order, with gaps.
static const int counts[MOST_RANKS] = {2, 3, 0, 1}, starts[MOST_RANKS] = {8, 1, 0, 5};

/* Fills `y` with active values, some of which the call will overwrite. */
static double prepare(const double *x, double *y) {
  for (int i = 0; i < N; i++)
    y[i] = x[i] * x[(i + 1) % N] + x[i];
  return score(N, y);
}

#define COLLECTIVE(f, ...)                                                                         \
  CASE(f) {                                                                                        \
    double y[N];                                                                                   \
    const double before = prepare(x, y);                                                           \
    __VA_ARGS__;                                                                                   \
    return before + 2 * score(N, y);                                                               \
  }

// What means nothing on a rank is given as null there.
#define AT_ROOT(value, otherwise) (rank == ROOT ? (value) : (otherwise))
#define ROOT_TYPE AT_ROOT(D, MPI_DATATYPE_NULL)

COLLECTIVE(broadcast, MPI_Bcast(y + 1, 3, D, ROOT, WORLD), MPI_Barrier(WORLD),
           MPI_Bcast(y + 2, 4, D, 0, WORLD), MPI_Bcast(y, 0, D, 0, WORLD))

static MPI_Op operation;

COLLECTIVE(reduce, MPI_Reduce(x, AT_ROOT(y, NULL), 3, D, operation, ROOT, WORLD),
           MPI_Reduce(rank ? y + 4 : MPI_IN_PLACE, rank ? NULL : y + 4, 5, D, operation, 0, WORLD))

COLLECTIVE(reduce_to_all, MPI_Allreduce(x, y, 3, D, operation, WORLD),
           MPI_Allreduce(MPI_IN_PLACE, y + 4, 5, D, operation, WORLD))

COLLECTIVE(gather, MPI_Gather(x, 2, D, AT_ROOT(y, NULL), 2, ROOT_TYPE, ROOT, WORLD),
           MPI_Gather(rank ? y : MPI_IN_PLACE, 2, D, y + 3, 2, D, 0, WORLD))

COLLECTIVE(gather_uneven,
           MPI_Gatherv(x, counts[rank], D, AT_ROOT(y, NULL), AT_ROOT(counts, NULL),
                       AT_ROOT(starts, NULL), ROOT_TYPE, ROOT, WORLD),
           MPI_Gatherv(rank ? y : MPI_IN_PLACE, counts[rank], D, y, counts, starts, D, 0, WORLD))

COLLECTIVE(scatter, MPI_Scatter(AT_ROOT(x, NULL), 2, ROOT_TYPE, y, 2, D, ROOT, WORLD),
           MPI_Scatter(y, 2, D, rank ? y + 9 : MPI_IN_PLACE, 2, D, 0, WORLD))

COLLECTIVE(scatter_uneven,
           MPI_Scatterv(AT_ROOT(x, NULL), AT_ROOT(counts, NULL), AT_ROOT(starts, NULL), ROOT_TYPE,
                        y, counts[rank], D, ROOT, WORLD),
           MPI_Scatterv(y, counts, starts, D, rank ? y + 6 : MPI_IN_PLACE, counts[rank], D, 0,
                        WORLD))

COLLECTIVE(gather_to_all, MPI_Allgather(x, 2, D, y, 2, D, WORLD),
           MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, y + 4, 2, D, WORLD))

// The lists change before the reverse sweep. On one rank, MPICH 4.0 takes any displacement for 0.
static void gather_unevenly(const double *x, double *y) {
  int places[MOST_RANKS];
  memcpy(places, starts, sizeof places);
  places[0] *= size > 1;
  MPI_Allgatherv(x, counts[rank], D, y, counts, places, D, WORLD);
  places[0] = 9;
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, y + 1, counts, places, D, WORLD);
}

COLLECTIVE(gather_uneven_to_all, gather_unevenly(x, y))

COLLECTIVE(all_to_all, MPI_Alltoall(x, 2, D, y, 2, D, WORLD),
           MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, y + 3, 2, D, WORLD))

static void exchange_unevenly(const double *x, double *y) {
  int out[MOST_RANKS], in[MOST_RANKS], both[MOST_RANKS], places[MOST_RANKS];
  for (int other = 0; other < size; other++) {
    out[other] = (rank + 2 * other) % 3, in[other] = (other + 2 * rank) % 3;
    both[other] = (rank + other + 1) % 3, places[other] = 9 - 3 * other;
  }
  MPI_Alltoallv(x, out, places, D, y, in, places, D, WORLD);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, y, both, places, D, WORLD);
}

COLLECTIVE(all_to_all_uneven, exchange_unevenly(x, y))

CASE(other_types) {
  double complex z = x[0] + x[1] * I, all[MOST_RANKS];
  long double wide = x[2];
  MPI_Allreduce(MPI_IN_PLACE, &z, 1, MPI_C_DOUBLE_COMPLEX, MPI_SUM, WORLD);
  z *= x[3];
  MPI_Allgather(&z, 1, MPI_C_DOUBLE_COMPLEX, all, 1, MPI_C_DOUBLE_COMPLEX, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_MAX, WORLD);
  return cimag(all[next] * z) + (double)wide * x[4];
}

CASE(single) {
  float y[2] = {x[0], x[1] + rank};
  MPI_Allreduce(MPI_IN_PLACE, y, 1, MPI_FLOAT, MPI_SUM, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, y + 1, 1, MPI_FLOAT, MPI_MAX, WORLD);
  return y[0] * y[1] * x[2];
}

// Text, and integers even beside active floats, have no derivatives and need no rules.
CASE(integers) {
  struct {
    int count;
    double y[3];
  } s = {2 + rank, {x[0], x[1], x[2]}};
  int offset = 0;
  char name[4] = "abc";
  const double before = score(s.count % 4, s.y), began = MPI_Wtime();
  MPI_Bcast(&s.count, 1, MPI_INT, 0, WORLD);
  MPI_Bcast(name, 4, MPI_CHAR, 0, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &s.count, 1, MPI_INT, MPI_BOR, WORLD);
  MPI_Scan(&rank, &offset, 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Bcast(s.y, s.count, D, ROOT, WORLD);
  return before + score(3, s.y) * (1 + offset) + (MPI_Wtime() < began);
}

int main(void) {
  start();
  CHECK(broadcast);
  const MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX};
  for (int i = 0; i < 3; i++)
    operation = operations[i], CHECK(reduce), CHECK(reduce_to_all);
  CHECK(gather), CHECK(gather_uneven), CHECK(scatter), CHECK(scatter_uneven);
  CHECK(gather_to_all), CHECK(gather_uneven_to_all), CHECK(all_to_all), CHECK(all_to_all_uneven);
  CHECK(other_types), CHECK_SINGLE(single), CHECK(integers);
  return finish();
}

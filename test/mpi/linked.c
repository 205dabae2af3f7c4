// Under LTO a receive may start in one file and complete in another.
// RUN: %mpicc -O2 -flto -DPART=1 -c %s -o %t.1.o
// RUN: %mpicc -O2 -flto -DPART=2 -c %s -o %t.2.o
// RUN: env LIGASE_STRICT=1 %mpicc -O2 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %t.1.o %t.2.o -o %t -lm
// RUN: %mpirun 2 %t

#include <mpi.h>

void begin_shift(const double *out, double *in, int to, int from, MPI_Request *requests);

#if PART == 1
void begin_shift(const double *out, double *in, int to, int from, MPI_Request *requests) {
  MPI_Irecv(in, 3, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 3, MPI_DOUBLE, to, 0, MPI_COMM_WORLD, &requests[1]);
}
#else
#include "ranks.h"

CASE(shift) {
  double y[3];
  MPI_Request requests[2];
  begin_shift(x, y, next, previous, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  return score(3, y) * x[4];
}

int main(void) {
  start();
  CHECK(shift);
  return finish();
}
#endif

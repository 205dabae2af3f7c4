// A wildcard receive that was posted before the request takes reverse mode's greeting.
// RUN: %mpicc -O2 %s -o %t -lm && %mpirun 2 %t
#include "check.h"
#include <mpi.h>
#include <unistd.h>

static int rank;

static double f(const double *x) {
  double y = 0;
  if (rank == 0)
    MPI_Send(x, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  else
    MPI_Recv(&y, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return x[0] * y;
}

int main(void) {
  alarm(20);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char notice[64] = "done";
  MPI_Request listener;
  if (rank == 0)
    MPI_Irecv(notice, 64, MPI_CHAR, 1, MPI_ANY_TAG, MPI_COMM_WORLD, &listener);
  double x = 2 + rank, dx = 0;
  __enzyme_autodiff((void *)f, enzyme_dup, &x, &dx);
  if (rank == 0)
    MPI_Wait(&listener, MPI_STATUS_IGNORE);
  else
    MPI_Send(notice, 5, MPI_CHAR, 0, 7, MPI_COMM_WORLD);
  MPI_Finalize();
  return dx != 3 - rank || strcmp(notice, "done") != 0;
}

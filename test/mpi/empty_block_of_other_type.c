// A rank that gives nothing to MPI_Gatherv may name any datatype, since its signature is empty.
// RUN: %mpicc -O2 %s -o %t -lm && %mpirun 2 %t
#include "check.h"
#include <mpi.h>
#include <unistd.h>

static int rank;

static double f(const double *x) {
  const int counts[2] = {2, 0}, starts[2] = {0, 2};
  double all[2] = {0, 0};
  if (rank == 0)
    MPI_Gatherv(x, 2, MPI_DOUBLE, all, counts, starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  else
    MPI_Gatherv(NULL, 0, MPI_BYTE, NULL, NULL, NULL, MPI_BYTE, 0, MPI_COMM_WORLD);
  return all[0] * all[1];
}

int main(void) {
  alarm(20);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double x[2] = {2, 3}, dx[2] = {0, 0};
  __enzyme_autodiff((void *)f, enzyme_dup, x, dx);
  MPI_Finalize();
  return rank == 0 && (dx[0] != 3 || dx[1] != 2);
}

// Each step duplicates a communicator and frees it; reverse mode holds all, and MPICH has 2048.
// RUN: %mpicc -O2 %s -o %t -lm && %mpirun 1 %t
#include "check.h"
#include <mpi.h>

static double f(const double *x) {
  double total = 0;
  for (int step = 0; step < 20000; step++) {
    MPI_Comm own;
    double sum;
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    MPI_Allreduce(x, &sum, 1, MPI_DOUBLE, MPI_SUM, own);
    MPI_Comm_free(&own);
    total += sum;
  }
  return total;
}

int main(void) {
  MPI_Init(NULL, NULL);
  double x = 1, dx = 0;
  __enzyme_autodiff((void *)f, enzyme_dup, &x, &dx);
  MPI_Finalize();
  return dx != 20000;
}

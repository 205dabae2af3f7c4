// What has no rule is refused by name, and what is harmless is not.
// RUN: not %mpicc -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=harmless
// RUN: not %mpicc -O0 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=harmless

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);
void mpi_bcast_(void *, int *, int *, int *, int *, int *), mpi_comm_rank_(int *, int *, int *);

static MPI_Win window;
static MPI_Request request;
static int word;

#define REFUSED(f, ...)                                                                            \
  static double f(double *x) {                                                                     \
    __VA_ARGS__;                                                                                   \
    return x[0] * x[1];                                                                            \
  }                                                                                                \
  void f##_gradient(double *x, double *g) { __enzyme_autodiff((void *)f, x, g); }

// CHECK: error: cannot differentiate 'put' in reverse mode
// CHECK: refusals.c:[[#@LINE+1]]:{{.*}} note: 'MPI_Put' is one-sided communication
REFUSED(put, MPI_Put(x, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window))
// These see no active memory, but may move some.
// CHECK: note: 'MPI_Win_fence' is one-sided communication
REFUSED(fence, MPI_Win_fence(0, window))
// CHECK: note: 'MPI_Start' is for persistent requests
REFUSED(start, MPI_Start(&request))
// CHECK: note: 'MPI_Cancel' hides when a message completes
REFUSED(cancel, MPI_Cancel(&request))
// CHECK: note: 'MPI_Scan' has no rule
REFUSED(scan, MPI_Scan(x, x + 1, 1, MPI_DOUBLE, MPI_SUM, WORLD))
// CHECK: note: 'MPI_Ibcast' is a nonblocking collective
REFUSED(starting, MPI_Ibcast(x, 1, MPI_DOUBLE, 0, WORLD, &request))
// CHECK: note: 'MPI_Allreduce' reduces floats by a product or a user-defined operation
REFUSED(product, MPI_Allreduce(x, x + 1, 1, MPI_DOUBLE, MPI_PROD, WORLD))
// CHECK: note: 'MPI_Send' moves active floats under a datatype that has no rule
REFUSED(bytes, MPI_Send(x, 16, MPI_BYTE, 0, 0, WORLD))
// CHECK: note: 'MPI_Allreduce' moves active floats under a datatype that has no rule
REFUSED(location, MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE_INT, MPI_MINLOC, WORLD))
// CHECK: note: 'mpi_bcast_' is of MPI's Fortran binding
REFUSED(fortran, mpi_bcast_(x, &word, &word, &word, &word, &word))

static double share(double x) { return MPI_Bcast(&x, 1, MPI_DOUBLE, 0, WORLD), x * x; }
static double slope(double x) { return __enzyme_fwddiff((void *)share, x, 1.0); }
// CHECK: note: 'MPI_Bcast' is in a derivative that is differentiated again
double curvature(double x) { return __enzyme_autodiff((void *)slope, x); }

static void step(long i, void *x) { MPI_Bcast(x, 1, MPI_DOUBLE, 0, WORLD); }
// CHECK: note: the reverse sweep runs this code again, and would repeat the side effects of 'MPI_Bcast'
REFUSED(checkpointed, __ligase_checkpoint(4, 2, step, x))

static void say(const char *format, ...) {
  int rank;
  va_list values;
  va_start(values, format);
  MPI_Comm_rank(WORLD, &rank);
  if (rank == 0)
    vprintf(format, values);
  va_end(values);
}

double total;

static double harmless(double x) {
  int size, length, dims[1] = {0}, periods[1] = {1}, left, right, offset;
  char name[MPI_MAX_PROCESSOR_NAME];
  MPI_Comm ring;
  total = x;
  const double began = MPI_Wtime();
  MPI_Comm_size(WORLD, &size);
  mpi_comm_rank_(&word, &word, &word);
  MPI_Get_processor_name(name, &length);
  MPI_Dims_create(size, 1, dims);
  MPI_Cart_create(WORLD, 1, dims, periods, 0, &ring);
  MPI_Cart_shift(ring, 0, 1, &left, &right);
  MPI_Exscan(&left, &offset, 1, MPI_INT, MPI_SUM, ring);
  MPI_Barrier(ring);
  MPI_Comm_free(&ring);
  if (x < 0)
    MPI_Abort(WORLD, 1);
  say("%s: %g after %g\n", name, x, MPI_Wtime() - began);
  return total * x * offset;
}

double quiet(double x) {
  return __enzyme_autodiff((void *)harmless, x) + __enzyme_fwddiff((void *)harmless, x, 1.0);
}

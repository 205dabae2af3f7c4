// What shows only at run time stops the program, with the place and the cause.
// RUN: env LIGASE_STRICT=1 %mpicc -O1 -g %s -o %t
// RUN: not %mpirun 1 %t derived 2>&1 | FileCheck %s --check-prefix=DERIVED
// RUN: not %mpirun 1 %t operation 2>&1 | FileCheck %s --check-prefix=OPERATION
// RUN: not %mpirun 1 %t bytes 2>&1 | FileCheck %s --check-prefix=BYTES
// RUN: not %mpirun 1 %t pending 2>&1 | FileCheck %s --check-prefix=PENDING
// RUN: not %mpirun 1 %t tag 2>&1 | FileCheck %s --check-prefix=TAG
// RUN: not %mpirun 1 %t forward 2>&1 | FileCheck %s --check-prefix=FORWARD
// RUN: not %mpirun 1 %t reverse 2>&1 | FileCheck %s --check-prefix=REVERSE
// RUN: not %mpirun 2 %t inter 2>&1 | FileCheck %s --check-prefix=INTER

#include <mpi.h>
#include <string.h>
#include <sys/resource.h>

void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

static MPI_Datatype type;
static MPI_Op operation;
static MPI_Comm comm;
static MPI_Request request;
static int tag;

static void reduce(double *x) {
  // DERIVED: ligase: {{.*}}misuse.c:{{.*}} cannot differentiate 'reduce' in reverse mode
  // DERIVED-NEXT: misuse.c:[[#@LINE+4]]:{{.*}} note: 'MPI_Allreduce' uses a derived datatype
  // OPERATION: note: 'MPI_Allreduce' reduces floats by a product or a user-defined operation
  // BYTES: note: 'MPI_Allreduce' moves active floats under a datatype that has no rule
  // INTER: note: 'MPI_Allreduce' moves floats over an intercommunicator
  MPI_Allreduce(x, x + 2, 1, type, operation, comm);
  x[0] *= x[2];
}

// PENDING: note: 'MPI_Irecv' has not completed when the function returns
// TAG: note: 'MPI_Irecv' has the tag MPI_TAG_UB
static void post(double *x) { MPI_Irecv(x, 1, MPI_DOUBLE, 0, tag, comm, &request); }

// The first message was sent from outside the request.
// FORWARD: note: 'MPI_Recv' receives floats without their tangents from rank 0
// REVERSE: note: 'MPI_Recv' has rank 0 for a peer, whose request has other messages
static void receive(double *x) { MPI_Recv(x, 4, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE); }

static void combine(void *in, void *out, int *count, MPI_Datatype *of) {}

int main(int argc, char **argv) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  MPI_Init(&argc, &argv);
  double x[4] = {1, 2, 3, 4}, g[4] = {0}, sent[3] = {5, 6, 7};
  int rank, *highest, is_there;
  type = MPI_DOUBLE, operation = MPI_SUM, comm = MPI_COMM_WORLD;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_get_attr(comm, MPI_TAG_UB, &highest, &is_there);
#define IS(name) (strcmp(argv[1], name) == 0)
  if (IS("derived"))
    MPI_Type_contiguous(2, MPI_DOUBLE, &type), MPI_Type_commit(&type);
  if (IS("operation"))
    MPI_Op_create(combine, 1, &operation);
  if (IS("bytes"))
    type = MPI_BYTE, operation = MPI_BOR;
  if (IS("inter"))
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &comm);
  tag = IS("tag") ? *highest : 0;
  if (IS("forward") || IS("reverse"))
    MPI_Isend(sent, 3, MPI_DOUBLE, 0, 0, comm, &request);

  if (IS("forward"))
    __enzyme_fwddiff((void *)receive, x, g);
  else if (IS("reverse"))
    __enzyme_autodiff((void *)receive, x, g);
  else if (IS("pending") || IS("tag"))
    __enzyme_autodiff((void *)post, x, g);
  else
    __enzyme_autodiff((void *)reduce, x, g);
  MPI_Finalize();
}

// What the primal, a tangent and a gradient send on 4 ranks, and that docs/parallel.md says the same.
// RUN: env LIGASE_STRICT=1 %mpicc -O2 %s %S/Inputs/traffic.c -o %t -lopenblas -lm
// RUN: %mpirun 4 %t > %t.rows
// RUN: FileCheck %s < %t.rows
// RUN: not grep -vxFf %root/docs/parallel.md %t.rows
// CHECK-COUNT-15: |

#define main example
#include "../../examples/conjugate_gradients.c"
#undef main

enum { RANKS = 4, N = 100 };
#define D MPI_DOUBLE
#define WORLD MPI_COMM_WORLD

void report_traffic(void);

static const int counts[RANKS] = {40, 80, 120, 160}, starts[RANKS] = {0, 40, 120, 240};
static int rank;
static double x[RANKS * N], y[RANKS * N], dx[RANKS * N], dy[RANKS * N];

static void print(const char *text) {
  if (rank == 0)
    fputs(text, stdout);
}

#define ROW(label, f, plain, ...)                                                                  \
  print("| " label " |"), f plain, report_traffic();                                               \
  __enzyme_fwddiff((void *)f, __VA_ARGS__), report_traffic();                                      \
  __enzyme_autodiff((void *)f, __VA_ARGS__), report_traffic(), print("\n")

#define CALLS(X)                                                                                   \
  X(ring, "`Sendrecv` round a ring, 10 times",                                                     \
    for (int i = 0; i < 10; i++) MPI_Sendrecv(x, N, D, (rank + 1) % RANKS, 0, y, N, D,             \
                                              MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE))        \
  X(integers, "`Sendrecv` of integers", int in[N];                                                 \
    MPI_Sendrecv(counts, RANKS, MPI_INT, rank ^ 1, 0, in, N, MPI_INT, rank ^ 1, 0, WORLD,          \
                 MPI_STATUS_IGNORE))                                                               \
  X(broadcast, "`Bcast`", MPI_Bcast(y, N, D, 0, WORLD))                                            \
  X(sum, "`Reduce`, sum", MPI_Reduce(x, y, N, D, MPI_SUM, 0, WORLD))                               \
  X(most, "`Reduce`, maximum", MPI_Reduce(x, y, N, D, MPI_MAX, 0, WORLD))                          \
  X(sum_all, "`Allreduce`, sum", MPI_Allreduce(x, y, N, D, MPI_SUM, WORLD))                        \
  X(most_all, "`Allreduce`, maximum", MPI_Allreduce(x, y, N, D, MPI_MAX, WORLD))                   \
  X(gather, "`Gather`", MPI_Gather(x, N, D, y, N, D, 0, WORLD))                                    \
  X(gatherv, "`Gatherv`", MPI_Gatherv(x, counts[rank], D, y, counts, starts, D, 0, WORLD))         \
  X(scatter, "`Scatter`", MPI_Scatter(x, N, D, y, N, D, 0, WORLD))                                 \
  X(scatterv, "`Scatterv`", MPI_Scatterv(x, counts, starts, D, y, counts[rank], D, 0, WORLD))      \
  X(gather_all, "`Allgather`", MPI_Allgather(x, N, D, y, N, D, WORLD))                             \
  X(gatherv_all, "`Allgatherv`", MPI_Allgatherv(x, counts[rank], D, y, counts, starts, D, WORLD))  \
  X(all_to_all, "`Alltoall`", MPI_Alltoall(x, N, D, y, N, D, WORLD))

#define DEFINE(f, label, ...)                                                                      \
  static double f(const double *x, double *y) {                                                    \
    __VA_ARGS__;                                                                                   \
    return y[0];                                                                                   \
  }
CALLS(DEFINE)

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  const int first = rank * CELLS / RANKS;
  const Part part = {first, (rank + 1) * CELLS / RANKS - first, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                     rank + 1 < RANKS ? rank + 1 : MPI_PROC_NULL};
  for (int i = 0; i < part.count; i++)
    x[i] = 0.3 + 0.1 * cos(first + i), y[i] = 1 + sin(0.5 * pow(first + i, 2));
  ROW("The example", misfit, (&part, x, y), enzyme_const, &part, x, dx, y, dy);
#define MEASURE(f, label, ...) ROW(label, f, (x, y), x, dx, y, dy);
  CALLS(MEASURE)
  MPI_Finalize();
}

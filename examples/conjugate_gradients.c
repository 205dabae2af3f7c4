// Finds how the temperature of a rod depends on its conductivities and its heat sources:
//
//   A(k) u = f        misfit = |u - measured|^2 / 2
//
// Each rank has some rows of the tridiagonal A, and solves with conjugate gradients: local BLAS, an
// exchange with its neighbours, and sums over all ranks. The gradient is the one call of
// __enzyme_autodiff below. It is compared with that of a serial program, which uses LAPACK.
//
//   OMPI_CC=clang-22 mpicc -O2 -fpass-plugin=Ligase.so conjugate_gradients.c -lopenblas -lm
//   mpirun -n 4 ./a.out
#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 30 };

extern int enzyme_const, enzyme_dup;
void __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);
void dposv_(const char *uplo, const int *n, const int *columns, double *a, const int *lda,
            double *b, const int *ldb, int *info, size_t);

/* The cells of one rank, and who has those on either side. */
typedef struct {
  int first, count, left, right;
} Part;

static double measured(int cell) { return sin(0.2 * cell); }

/* Fills v[-1] and v[count] from the neighbours. At the ends of the rod they stay as they are. */
static void exchange(const Part *part, double *v) {
  MPI_Request requests[4];
  MPI_Irecv(v - 1, 1, MPI_DOUBLE, part->left, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(v + part->count, 1, MPI_DOUBLE, part->right, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(v + part->count - 1, 1, MPI_DOUBLE, part->right, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(v, 1, MPI_DOUBLE, part->left, 1, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static double dot(int n, const double *x, const double *y) {
  double sum = cblas_ddot(n, x, 1, y, 1);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/* This rank's share of the misfit. Cell i loses heat to the air, and to cell i + 1 by k[i]. */
static double misfit(const Part *part, const double *own_k, const double *f) {
  const int n = part->count;
  double *memory = calloc(8 * (n + 2), sizeof(double));
  double *k = memory + 1, *p = k + n + 2, *u = p + n + 2, *r = u + n, *q = r + n, *band = q + n;
  cblas_dcopy(n, own_k, 1, k, 1);
  exchange(part, k);
  // The rank's rows, as a band matrix of n + 2 columns.
  for (int i = 0; i < n; i++) {
    band[3 * i + 2] = -k[i - 1];
    band[3 * i + 4] = 1 + k[i - 1] + k[i];
    band[3 * i + 6] = -k[i];
  }

  cblas_dcopy(n, f, 1, r, 1);
  cblas_dcopy(n, f, 1, p, 1);
  double squared = dot(n, r, r);
  for (const double enough = 1e-26 * squared; squared > enough;) {
    exchange(part, p);
    cblas_dgbmv(CblasColMajor, CblasNoTrans, n, n + 2, 0, 2, 1, band, 3, p - 1, 1, 0, q, 1);
    const double step = squared / dot(n, p, q), before = squared;
    cblas_daxpy(n, step, p, 1, u, 1);
    cblas_daxpy(n, -step, q, 1, r, 1);
    squared = dot(n, r, r);
    cblas_dscal(n, squared / before, p, 1);
    cblas_daxpy(n, 1, r, 1, p, 1);
  }

  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += pow(u[i] - measured(part->first + i), 2) / 2;
  free(memory);
  return sum;
}

static double serial_misfit(const double *k, const double *f) {
  const int n = CELLS, one = 1;
  double a[CELLS][CELLS] = {{0}}, u[CELLS], sum = 0;
  for (int i = 0; i < n; i++) {
    a[i][i] = 1 + k[i] + (i > 0 ? k[i - 1] : 0);
    if (i + 1 < n)
      a[i][i + 1] = -k[i];
    u[i] = f[i];
  }
  int info;
  dposv_("L", &n, &one, a[0], &n, u, &n, &info, 1);
  for (int i = 0; i < n; i++)
    sum += pow(u[i] - measured(i), 2) / 2;
  return info == 0 ? sum : NAN;
}

int main(void) {
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > CELLS) {
    fprintf(stderr, "There are more ranks than the %d cells.\n", CELLS);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  const int first = rank * CELLS / size;
  const Part part = {first, (rank + 1) * CELLS / size - first, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                     rank + 1 < size ? rank + 1 : MPI_PROC_NULL};
  double k[CELLS], f[CELLS], dk[CELLS] = {0}, df[CELLS] = {0};
  for (int i = 0; i < CELLS; i++)
    k[i] = 0.3 + 0.1 * cos(i), f[i] = 1 + sin(0.5 * i * i);

  // Each rank seeds its share, so each gets its part of the gradient of the whole misfit.
  __enzyme_autodiff((void *)misfit, enzyme_const, &part, enzyme_dup, k + first, dk + first,
                    enzyme_dup, f + first, df + first);

  double serial_dk[CELLS] = {0}, serial_df[CELLS] = {0};
  __enzyme_autodiff((void *)serial_misfit, enzyme_dup, k, serial_dk, enzyme_dup, f, serial_df);
  // Along the gradient, forward mode must find its squared length.
  double sums[2] = {__enzyme_fwddiff((void *)misfit, enzyme_const, &part, enzyme_dup, k + first,
                                     dk + first, enzyme_dup, f + first, df + first)};
  for (int i = first; i < first + part.count; i++)
    sums[1] += pow(dk[i] - serial_dk[i], 2) + pow(df[i] - serial_df[i], 2);
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const double squared =
      cblas_ddot(CELLS, serial_dk, 1, serial_dk, 1) + cblas_ddot(CELLS, serial_df, 1, serial_df, 1);
  const double reverse = sqrt(sums[1] / squared), forward = fabs(sums[0] / squared - 1);
  if (rank == 0)
    printf("On %d ranks, against the serial program: relative error %.1e in the gradient, %.1e in "
           "a tangent\n",
           size, reverse, forward);
  MPI_Finalize();
  return !(reverse < 1e-9 && forward < 1e-9);
}

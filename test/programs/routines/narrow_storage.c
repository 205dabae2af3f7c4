// flags: -llapacke -lopenblas
// Band and packed rules take memory of the order of their storage. At these sizes a dense
// band matrix would not fit in the machine, and a dense packed one would show on the tape.
#include "check.h"
#include <cblas.h>
#include <lapacke.h>

enum { LONG = 200000, WIDE = 700, PACKED = WIDE * (WIDE + 1) / 2, SIZE = 8 * LONG };

/* The tape's chunks are all that this program gets from here. */
static size_t tape_bytes;
void *aligned_alloc(size_t alignment, size_t bytes) {
  void *block;
  tape_bytes += bytes;
  return posix_memalign(&block, alignment, bytes) ? NULL : block;
}

static double packed(double *a, double *v) {
  double *y = v + WIDE;
  cblas_dspr2(CblasColMajor, CblasLower, WIDE, v[0], v, 1, y, 1, a);
  cblas_dspr(CblasRowMajor, CblasUpper, WIDE, v[1], v, 1, a);
  cblas_dspmv(CblasColMajor, CblasLower, WIDE, v[2], a, v, 1, v[3], y, 1);
  cblas_dtpmv(CblasColMajor, CblasLower, CblasTrans, CblasUnit, WIDE, a, y, 1);
  cblas_dtpsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, WIDE, a, y, 1);
  return cblas_ddot(WIDE, v, 1, y, 1);
}

static double banded(double *a, double *v) {
  double *y = v + LONG, *second = a + 4 * LONG;
  int *pivots = malloc(LONG * sizeof *pivots);
  for (int j = 0; j < LONG; j++)
    a[4 * j + 2] += 1, second[2 * j] += 1, second[2 * LONG + j] += 1;
  cblas_dgbmv(CblasColMajor, CblasTrans, LONG, LONG, 1, 1, v[0], a + 1, 4, v, 1, v[1], y, 1);
  cblas_dsbmv(CblasColMajor, CblasLower, LONG, 1, v[2], second, 2, v, 1, 1, y, 1);
  cblas_dtbsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, LONG, 1, second, 2, y, 1);
  LAPACKE_dgbsv_work(LAPACK_COL_MAJOR, LONG, 1, 1, 1, a, 4, pivots, y, LONG);
  LAPACKE_dgbtrs_work(LAPACK_COL_MAJOR, 'T', LONG, 1, 1, 1, a, 4, pivots, y, LONG);
  LAPACKE_dpbsv_work(LAPACK_COL_MAJOR, 'L', LONG, 1, 1, second, 2, y, LONG);
  LAPACKE_dpbtrs_work(LAPACK_COL_MAJOR, 'L', LONG, 1, 1, second, 2, y, LONG);
  LAPACKE_dptsv_work(LAPACK_COL_MAJOR, LONG, 1, second + 2 * LONG, second + 3 * LONG, y, LONG);
  LAPACKE_dgtsv_work(LAPACK_COL_MAJOR, LONG, 1, v, second + 2 * LONG, second + 3 * LONG, y, LONG);
  free(pivots);
  return cblas_ddot(LONG, y, 1, y, 1);
}

static double point[2][SIZE], direction[2][SIZE], x[2][SIZE], dx[2][SIZE];

static void move_to(double step) {
  for (int i = 0; i < 2 * SIZE; i++)
    x[i / SIZE][i % SIZE] = point[i / SIZE][i % SIZE] + step * direction[i / SIZE][i % SIZE];
}

#define CHECK_ALONG(f, limit)                                                                      \
  {                                                                                                \
    const double up = (move_to(1e-5), f(x[0], x[1])), down = (move_to(-1e-5), f(x[0], x[1]));      \
    const double want = (up - down) / 2e-5;                                                        \
    move_to(0), memcpy(dx, direction, sizeof dx);                                                  \
    const double tangent = __enzyme_fwddiff((void *)f, x[0], dx[0], x[1], dx[1]);                  \
    move_to(0), memset(dx, 0, sizeof dx);                                                          \
    __enzyme_autodiff((void *)f, x[0], dx[0], x[1], dx[1]);                                        \
    const double along = cblas_ddot(2 * SIZE, dx[0], 1, direction[0], 1);                          \
    failures += check_within(#f ", forward", fabs(tangent / want - 1), 1e-6);                      \
    failures += check_within(#f ", reverse", fabs(along / want - 1), 1e-6);                        \
    failures += check_within(#f ", bytes", (double)tape_bytes, limit);                             \
  }

int main(void) {
  int failures = 0;
  for (int i = 0; i < 2 * SIZE; i++) {
    point[i / SIZE][i % SIZE] = 0.02 * check_random();
    direction[i / SIZE][i % SIZE] = 0.02 * check_random();
  }
  /* One copy of the packed matrix is due, since it may alias what is written later. */
  CHECK_ALONG(packed, 1.5 * PACKED * sizeof(double))
  CHECK_ALONG(banded, 10.0 * SIZE * sizeof(double))
  return failures != 0;
}

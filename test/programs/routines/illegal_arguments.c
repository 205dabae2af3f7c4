// flags: -lopenblas
// An illegal argument reaches xerbla once, from the primal call, and no shadow is touched.
#include "check.h"
#include <cblas.h>

enum { SIZE = 64 };
void dgbmv_(const char *, const int *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *, size_t);
void zherk_(const char *, const char *, const int *, const int *, const double *, const double *,
            const int *, const double *, double *, const int *, size_t, size_t);
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);
void dsyev_(const char *, const char *, const int *, double *, const int *, double *, double *,
            const int *, int *, size_t, size_t);

static int complaints;
void xerbla_(const char *name, const int *position, size_t length) {
  (void)name, (void)position, (void)length;
  complaints++;
}

enum { CALLS = 13 };

static void call(double *a, double *y, int which) {
  const int zero = 0, one = 1, two = 2, three = 3, negative = -2;
  const CBLAS_ORDER col = CblasColMajor, row = CblasRowMajor;
  int info, pivots[3];
  double work[SIZE];
  switch (which) {
  case 0:
    return dgbmv_("N", &three, &three, &one, &one, a, a, &two, a, &one, a, y, &one, 1);
  case 1:
    return dgbmv_("N", &three, &three, &negative, &one, a, a, &three, a, &one, a, y, &one, 1);
  case 2:
    return dgbmv_("X", &three, &three, &one, &one, a, a, &three, a, &one, a, y, &one, 1);
  case 3:
    return dgbmv_("N", &three, &three, &one, &one, a, a, &three, a, &zero, a, y, &one, 1);
  case 4:
    return zherk_("L", "T", &two, &two, a, a, &two, a, y, &two, 1, 1);
  case 5:
    return cblas_dspr2(col, CblasLower, 3, a[0], a, 1, a, 0, y);
  case 6:
    return cblas_dtbsv(row, CblasUpper, CblasNoTrans, CblasUnit, 3, 2, a, 2, y, 1);
  case 7:
    return cblas_dtpmv(col, CblasUpper, CblasNoTrans, (CBLAS_DIAG)7, 3, a, y, 1);
  case 8:
    return cblas_dsyr2k(row, CblasUpper, CblasNoTrans, 2, 3, a[0], a, 2, a, 3, a[1], y, 2);
  case 9:
    return cblas_dsymv((CBLAS_ORDER)7, CblasUpper, 3, a[0], a, 3, a, 1, a[1], y, 1);
  case 10:
    return cblas_domatcopy(row, CblasTrans, 3, 2, a[0], a, 2, y, 2);
  case 11:
    return dgesv_(&three, &one, a, &three, pivots, y, &two, &info);
  default:
    return dsyev_("N", "L", &three, a, &three, y, work, &one, &info, 1, 1);
  }
}

int main(void) {
  int failures = 0;
  for (int which = 0; which < 2 * CALLS; which++) {
    double x[2 * SIZE], dx[2 * SIZE], seed[2 * SIZE];
    check_fill(2 * SIZE, x), check_fill(2 * SIZE, seed);
    memcpy(dx, seed, sizeof dx);
    complaints = 0;
    if (which % 2)
      __enzyme_autodiff((void *)call, x, dx, x + SIZE, dx + SIZE, which / 2);
    else
      __enzyme_fwddiff((void *)call, x, dx, x + SIZE, dx + SIZE, which / 2);
    if (complaints != 1 || check_distance(2 * SIZE, dx, seed) != 0) {
      printf("call %d, mode %d: %d complaints, shadows moved by %g\n", which / 2, which % 2,
             complaints, check_distance(2 * SIZE, dx, seed));
      failures++;
    }
  }
  return failures != 0;
}

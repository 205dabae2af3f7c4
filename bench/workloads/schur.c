/* Workloads on Schur forms. measure.h says how to run them. Each asks for the best work space. */
#include "measure.h"
#include <cblas.h>

typedef int Selection(const double *, const double *, const double *);
void dgees_(const char *, const char *, Selection *, const int *, double *, const int *, int *,
            double *, double *, double *, const int *, double *, const int *, int *, int *, size_t,
            size_t);
void dgges_(const char *, const char *, const char *, Selection *, const int *, double *,
            const int *, double *, const int *, int *, double *, double *, double *, double *,
            const int *, double *, const int *, double *, const int *, int *, int *, size_t, size_t,
            size_t);
void dtrsyl_(const char *, const char *, const int *, const int *, const int *, const double *,
             const int *, const double *, const int *, double *, const int *, double *, int *,
             size_t, size_t);

#define COL CblasColMajor
#define NO CblasNoTrans

/* The inputs have no eigenvalue near the imaginary axis. */
static int is_left(const double *real, const double *imaginary, const double *beta) {
  (void)imaginary, (void)beta;
  return *real < 0;
}

/* A copy of a matrix in which every other eigenvalue has moved to the left, and the rest to the
 * right. */
static double *parted(const double *x, int n) {
  double *a = copy_of(x, n * n);
  for (int i = 0; i < n; i++)
    a[i * n + i] += i % 2 ? -1 : 1;
  return a;
}

/* Overwrites `a` with its Schur form, and returns the vectors. */
static double *decompose(double *a, int n, Selection *select, int *selected) {
  const char *sort = select ? "S" : "N";
  double *z = malloc(n * (n + 2) * sizeof *z), *w = z + n * n, asked;
  int size = -1, info, *flags = malloc(n * sizeof *flags);
  dgees_("V", sort, select, &n, a, &n, selected, w, w + n, z, &n, &asked, &size, flags, &info, 1,
         1);
  double *work = malloc((size = (int)asked) * sizeof *work);
  dgees_("V", sort, select, &n, a, &n, selected, w, w + n, z, &n, work, &size, flags, &info, 1, 1);
  free(work), free(flags);
  return z;
}

/* The square of the part of y in the span of the leading vectors, plus that of the leading block.
 */
static double leading(const double *form, const double *z, int n, int count, const double *y) {
  double loss = 0;
  for (int j = 0; j < count; j++) {
    const double along = cblas_ddot(n, z + j * n, 1, y, 1);
    loss += along * along + cblas_ddot(count, form + j * n, 1, form + j * n, 1) / n;
  }
  return loss;
}

static double gees(const double *x, int n) {
  int selected;
  double *a = parted(x, n), *z = decompose(a, n, is_left, &selected);
  const double loss = leading(a, z, n, selected, x + n * n);
  free(a), free(z);
  return loss;
}

static double gges(const double *x, int n) {
  double *a = parted(x, n), *b = copy_of(x + n * n, n * n), asked;
  double *q = malloc(n * (2 * n + 3) * sizeof *q), *z = q + n * n, *w = z + n * n;
  int size = -1, info, selected, *flags = malloc(n * sizeof *flags);
  for (int i = 0; i < n; i++)
    b[i * n + i] += 3;
  dgges_("V", "V", "S", is_left, &n, a, &n, b, &n, &selected, w, w + n, w + 2 * n, q, &n, z, &n,
         &asked, &size, flags, &info, 1, 1, 1);
  double *work = malloc((size = (int)asked) * sizeof *work);
  dgges_("V", "V", "S", is_left, &n, a, &n, b, &n, &selected, w, w + n, w + 2 * n, q, &n, z, &n,
         work, &size, flags, &info, 1, 1, 1);
  const double loss = leading(a, z, n, selected, x + 2 * n * n);
  free(a), free(b), free(q), free(work), free(flags);
  return loss;
}

/* y' X y, where A X + X A' = C. */
static double lyapunov(const double *x, int n) {
  int selected, info, sign = 1;
  double *a = copy_of(x, n * n), *z = decompose(a, n, NULL, &selected), scale;
  double *c = malloc(2 * n * n * sizeof *c), *half = c + n * n;
  cblas_dgemm(COL, CblasTrans, NO, n, n, n, 1, z, n, x + n * n, n, 0, half, n);
  cblas_dgemm(COL, NO, NO, n, n, n, 1, half, n, z, n, 0, c, n);
  dtrsyl_("N", "T", &sign, &n, &n, a, &n, a, &n, c, &n, &scale, &info, 1, 1);
  cblas_dgemm(COL, NO, NO, n, n, n, 1 / scale, z, n, c, n, 0, half, n);
  cblas_dgemm(COL, NO, CblasTrans, n, n, n, 1, half, n, z, n, 0, c, n);
  cblas_dgemv(COL, NO, n, n, 1, c, n, x + 2 * n * n, 1, 0, half, 1);
  const double loss = cblas_ddot(n, half, 1, x + 2 * n * n, 1);
  free(a), free(z), free(c);
  return loss;
}

DERIVE(gees)
DERIVE(gges)
DERIVE(lyapunov)

static const Workload workloads[] = {{"gees", 200, 1, 1, 0, MODES(gees)},
                                     {"gges", 200, 2, 1, 0, MODES(gges)},
                                     {"lyapunov", 200, 2, 1, -1, MODES(lyapunov)}};

int main(int argc, char **argv) {
  return measure_named(workloads, sizeof workloads / sizeof *workloads, argc, argv);
}

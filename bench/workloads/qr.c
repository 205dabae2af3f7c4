/* A least-squares problem, solved by a factorisation, a product with Q and a triangular solve.
   measure.h says how to run it. */
#include "measure.h"
#include <cblas.h>

void dgeqrf_(const int *, const int *, double *, const int *, double *, double *, const int *,
             int *);
void dormqr_(const char *, const char *, const int *, const int *, const int *, const double *,
             const int *, const double *, double *, const int *, double *, const int *, int *,
             size_t, size_t);

static double qr(const double *x, int n) {
  int m = 4 * n, one = 1, size = -1, info;
  double *a = copy_of(x, m * n), *b = copy_of(x + m * n, m), *tau = malloc(n * sizeof *tau), asked;
  dgeqrf_(&m, &n, a, &m, tau, &asked, &size, &info);
  double *work = malloc((size = (int)asked) * sizeof *work);
  dgeqrf_(&m, &n, a, &m, tau, work, &size, &info);
  dormqr_("L", "T", &m, &one, &n, a, &m, tau, b, &m, work, &size, &info, 1, 1);
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, n, a, m, b, 1);
  const double loss = cblas_ddot(n, b, 1, b, 1);
  free(a), free(b), free(tau), free(work);
  return loss;
}

DERIVE(qr)

static const Workload workloads[] = {{"qr", 500, 4, 4, 0, MODES(qr)}};

int main(int argc, char **argv) {
  return measure_named(workloads, sizeof workloads / sizeof *workloads, argc, argv);
}

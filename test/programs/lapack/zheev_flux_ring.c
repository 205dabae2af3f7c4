// flags: -lopenblas
// Energy and current of electrons on a ring with flux: zheev, whose eigenvectors have free phases.
#include "check.h"
#include <complex.h>

enum { SITES = 7, FILLED = 3, LWORK = 4 * SITES, HOPPING = SITES, FLUX = 2 * SITES, SIZE };
void zheev_(const char *, const char *, const int *, double complex *, const int *, double *,
            double complex *, const int *, double *, int *, size_t, size_t);

static double complex hopping(const double *x, int site) {
  const double phase = x[FLUX] / SITES;
  return -x[HOPPING + site] * (cos(phase) + I * sin(phase));
}

static double observable(const double *x) {
  const int n = SITES, lwork = LWORK;
  double complex h[SITES * SITES] = {0}, work[LWORK];
  double levels[SITES], rwork[3 * SITES - 2];
  for (int i = 0; i < SITES; i++) {
    const int j = (i + 1) % SITES;
    h[i + i * SITES] = x[i];
    h[j + i * SITES] = hopping(x, i);
    h[i + j * SITES] = conj(hopping(x, i));
  }
  int info;
  zheev_("V", "U", &n, h, &n, levels, work, &lwork, rwork, &info, 1, 1);
  if (info != 0)
    return NAN;

  double energy = 0, current = 0, dipole = 0;
  for (int k = 0; k < FILLED; k++) {
    const double complex *psi = h + k * SITES;
    energy += levels[k];
    current += 2 * cimag(conj(psi[1]) * hopping(x, 0) * psi[0]);
    for (int i = 0; i < SITES; i++)
      dipole += cos(2 * M_PI * i / SITES) * creal(psi[i] * conj(psi[i]));
  }
  return energy + 3 * current + dipole;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)observable, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)observable, enzyme_dup, x, v);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  for (int i = 0; i < SITES; i++)
    x[HOPPING + i] = 1 + 0.2 * x[HOPPING + i];
  x[FLUX] = 1.1;
  return check(SIZE, x, observable, gradient, tangent) != 0;
}

// Results that depend only on an invariant subspace, or on a Sylvester equation that is well posed,
// at equal, close, defective and infinite eigenvalues.
// flags: -llapacke -lopenblas
#include "lapack/schur_cases.h"
#include <complex.h>

static double sorted(const double *x) {
  double t[SIZE], z[SIZE], real[N], imaginary[N];
  int stable;
  memcpy(t, x, sizeof t);
  LAPACKE_dgees(COL, 'V', 'S', is_stable, N, t, N, &stable, real, imaginary, z, N);
  return restriction(t, z);
}

/* By trsen, and again one block at a time. */
static double reordered(const double *x) {
  double first[SIZE], second[SIZE], z[2][SIZE], real[N], imaginary[N], work[N];
  int stable, chosen[N], integer;
  memcpy(first, x, sizeof first);
  LAPACKE_dgees(COL, 'V', 'N', NULL, N, first, N, &stable, real, imaginary, z[0], N);
  memcpy(second, first, sizeof first), memcpy(z[1], z[0], sizeof z[0]);
  for (int i = 0, next = 1; i < N; i++) {
    int from = i + 1, to = next;
    chosen[i] = is_stable(real + i, imaginary + i);
    if (chosen[i] && imaginary[i] >= 0)
      LAPACKE_dtrexc(COL, 'V', N, second, N, z[1], N, &from, &to);
    next += chosen[i];
  }
  LAPACKE_dtrsen_work(COL, 'N', 'V', chosen, N, first, N, z[0], N, real, imaginary, &stable, NULL,
                      NULL, work, N, &integer, 1);
  return restriction(first, z[0]) + 2 * restriction(second, z[1]);
}

static lapack_logical is_inside(const double complex *value) { return cabs(*value) < radius; }

/* Two entries of Z1 T11 Z1^H. */
static double in_complex(const double *x) {
  double complex t[SIZE], z[SIZE], w[N], half[SIZE], sum = 0;
  int stable;
  for (int k = 0; k < SIZE; k++)
    t[k] = x[k] * cexp(I * (k % N - k / N));
  LAPACKE_zgees(COL, 'V', 'S', is_inside, N, t, N, &stable, w, z, N);
  const double complex one = 1, zero = 0;
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, STABLE, STABLE, &one, z, N, t, N, &zero,
              half, N);
  for (int j = 0; j < STABLE; j++)
    sum += half[N * j] * conj(z[1 + N * j]) + half[2 + N * j] * conj(z[3 + N * j]);
  return creal(sum) + cimag(sum) / 2;
}

/* The right deflating subspace by tgsen, without the left one; and the coupling to the rest, as the
   projection [I -R; 0 0] that tgsyl gives. */
static double projection(const double *x) {
  double s[SIZE], t[SIZE], z[SIZE], real[N], imaginary[N], beta[N], work[4 * N + 16], scale;
  double middle[SIZE] = {0}, half[SIZE], whole[SIZE];
  int stable, chosen[N], integers[N + 6];
  memcpy(s, x, sizeof s), memcpy(t, x + SIZE, sizeof t);
  LAPACKE_dgges(COL, 'N', 'V', 'N', NULL, N, s, N, t, N, &stable, real, imaginary, beta, NULL, N, z,
                N);
  for (int i = 0; i < N; i++)
    chosen[i] = is_stable_ratio(real + i, imaginary + i, beta + i);
  LAPACKE_dtgsen_work(COL, 0, 0, 1, chosen, N, s, N, t, N, real, imaginary, beta, NULL, N, z, N,
                      &stable, NULL, NULL, NULL, work, 4 * N + 16, integers, 1);
  const int corner = STABLE * N, last = corner + STABLE;
  // A product takes the block out, since the loops below may not read a copy of the form.
  double identity[SIZE] = {0};
  for (int i = 0; i < N; i++)
    identity[i * (N + 1)] = 1;
  product(0, 0, N, s, identity, middle);
  for (int k = 0; k < SIZE; k++)
    middle[k] = k % N < STABLE && k >= corner ? middle[k] : 0;
  LAPACKE_dtgsyl_work(COL, 'N', 0, STABLE, N - STABLE, s, N, s + last, N, middle + corner, N, t, N,
                      t + last, N, t + corner, N, &scale, NULL, work, 1, integers);
  for (int i = 0; i < STABLE; i++)
    for (int j = 0; j < N; j++)
      middle[i + N * j] = j < STABLE ? i == j : middle[i + N * j] / scale;
  product(0, 0, N, z, middle, half), product(0, 1, N, half, z, whole);
  return weighed(N, N, whole);
}

/* With the identity on the right and a trace as the result, nearly every adjoint is exactly zero. */
static double total_variance(const double *x) {
  double t[SIZE], z[SIZE], real[N], imaginary[N], y[SIZE], scale, sum = 0;
  int none;
  for (int k = 0; k < SIZE; k++)
    t[k] = x[k], y[k] = k % (N + 1) == 0 ? -1 - k : 0;
  LAPACKE_dgees(COL, 'V', 'N', NULL, N, t, N, &none, real, imaginary, z, N);
  double half[SIZE];
  product(1, 0, N, z, y, half), product(0, 0, N, half, z, y);
  LAPACKE_dtrsyl(COL, 'N', 'T', 1, N, N, t, N, t, N, y, N, &scale);
  for (int i = 0; i < N; i++)
    sum += y[i * (N + 1)] / scale;
  return sum;
}

DERIVE(lyapunov)
DERIVE(sorted)
DERIVE(reordered)
DERIVE(in_complex)
DERIVE(transition)
DERIVE(projection)
DERIVE(total_variance)

#define TRY(f, n) tell(CHECK(f, n, x), #f, s, basis)

int main(void) {
  double x[2 * SIZE];
  for (int k = 0; k < SIZE; k++)
    x[k] = -(k % (N + 1) == 0);
  int failures = CHECK(total_variance, SIZE, x);
  for (const struct spectrum *s = spectra; s < spectra + SPECTRA; s++)
    for (int basis = 0; basis < 3; basis++) {
      make_matrix(s, basis, x);
      failures += TRY(lyapunov, SIZE) + TRY(sorted, SIZE) + TRY(reordered, SIZE);
      failures += basis ? TRY(in_complex, SIZE) : 0;
      for (int infinite = 0; infinite <= ends_unstable(s); infinite++) {
        make_pencil(s, basis, infinite, x);
        failures += TRY(transition, 2 * SIZE) + TRY(projection, 2 * SIZE);
      }
    }
  return failures != 0;
}

// flags: -llapacke -lopenblas
// Complex eigenvectors and singular vectors have the derivative of the phase that LAPACK gives them.
#include "nested.h"
#include <complex.h>
#include <lapacke.h>

enum { N = 3, LONGEST = 7, SIZE = 2 * N * LONGEST, COL = LAPACK_COL_MAJOR };
typedef double complex Number;

char uplo = 'L', job = 'S';
int problem = 1, rows = N, cols = N, layout = COL;

/* The diagonal keeps the values apart. */
static void fill(const double *x, int m, int n, Number *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      a[i + j * m] =
          __builtin_complex(x[2 * (i + j * m)] + (i == j) * (4 + 3 * j), x[2 * (i + j * m) + 1]);
}

/* Squares see a phase, but not a sign. */
static double score(const Number *v, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += (1 + 0.3 * i) * creal(v[i]) * cimag(v[i]) + 0.2 * i * cimag(v[i]) * cimag(v[i]);
  return sum;
}

static double by_heev(const double *x) {
  Number a[N * N];
  double w[N];
  fill(x, N, N, a);
  LAPACKE_zheev(layout, 'V', uplo, N, a, N, w);
  return score(a, N * N);
}

static double by_heevr(const double *x) {
  Number a[N * N], z[N * N];
  double w[N];
  int found, support[2 * N];
  fill(x, N, N, a);
  LAPACKE_zheevr(COL, 'V', 'I', uplo, N, a, N, 0, 0, 2, 3, 0, &found, w, z, N, support);
  return score(z, 2 * N);
}

static double by_hegv(const double *x) {
  Number a[N * N], b[N * N];
  double w[N];
  fill(x, N, N, a);
  for (int i = 0; i < N * N; i++)
    b[i] = __builtin_complex(x[2 * N * N + i] / 8 + (i % (N + 1) == 0), x[3 * N * N + i] / 8);
  LAPACKE_zhegv(COL, problem, 'V', uplo, N, a, N, b, N, w);
  return score(a, N * N);
}

static double by_gesvd(const double *x) {
  Number a[N * LONGEST], u[N * LONGEST], vt[N * LONGEST];
  double s[N], spare[N];
  fill(x, rows, cols, a);
  LAPACKE_zgesvd(COL, 'S', job, rows, cols, a, rows, s, u, rows, vt, N, spare);
  return score(u, rows * N) + (job == 'S' ? score(vt, N * cols) : 0);
}

static double by_gesdd(const double *x) {
  Number a[N * LONGEST], u[N * LONGEST], vt[N * LONGEST];
  double s[N];
  fill(x, rows, cols, a);
  LAPACKE_zgesdd(COL, 'S', rows, cols, a, rows, s, u, rows, vt, N);
  return score(u, rows * N) + score(vt, N * cols);
}

/* The first entry of this vector is 0 for a diagonal matrix, and its phase does not count. */
static double projection(const double *x) {
  Number a[N * N];
  double w[N];
  fill(x, N, N, a);
  LAPACKE_zheev(COL, 'V', 'L', N, a, N, w);
  return cabs(a[2 * N] + 2 * I * a[2 * N + 1] + a[2 * N + 2]);
}

DERIVE_TWICE(by_heev)
DERIVE(by_heevr)
DERIVE(by_hegv)
DERIVE(by_gesvd)
DERIVE(by_gesdd)
DERIVE(projection)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  int failures = CHECK_TWICE(by_heev, 2 * N * N, x);
  for (const char *triangle = "LU"; *triangle; triangle++) {
    uplo = *triangle;
    for (layout = LAPACK_ROW_MAJOR; layout <= COL; layout++)
      failures += CHECK(by_heev, SIZE, x);
    failures += CHECK(by_heevr, SIZE, x);
    for (problem = 1; problem <= 3; problem++)
      failures += CHECK(by_hegv, SIZE, x);
  }
  // The longest are first reduced by a QR or an LQ factorisation.
  const int shapes[][2] = {{N, N}, {N + 1, N}, {N, N + 1}, {LONGEST, N}, {N, LONGEST}};
  for (int k = 0; k < 5; k++) {
    rows = shapes[k][0], cols = shapes[k][1];
    failures += CHECK(by_gesdd, SIZE, x);
    for (const char *right = "SN"; *right; right++)
      job = *right, failures += CHECK(by_gesvd, SIZE, x);
  }
  for (int power = 0; power <= 16; power += 2) {
    double weak[SIZE];
    for (int i = 0; i < SIZE; i++)
      weak[i] = power < 16 ? x[i] * pow(10, -power) : 0;
    failures += CHECK(projection, SIZE, weak);
  }
  return failures != 0;
}

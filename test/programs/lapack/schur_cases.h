/* Matrices and pencils with repeated eigenvalues, and results that are smooth there all the same. */
#ifndef SCHUR_CASES_H
#define SCHUR_CASES_H

#include "derive.h"
#include <cblas.h>
#include <lapacke.h>

enum { N = 6, SIZE = N * N, STABLE = 4, COL = LAPACK_COL_MAJOR };

/* A bidiagonal matrix, with a rotation's entries where `below` is not 0. STABLE of its eigenvalues
   lie inside the unit circle. */
static const struct spectrum {
  const char *name;
  double diagonal[N], above[N - 1], below[N - 1];
} spectra[] = {
    {"distinct", {0.8, 1.5, 0.3, -0.4, 2.5, 0.1}, {1, 1, 0, 1, 0}, {0}},
    {"equal", {0.8, 0.8, 1.5, 1.5, 0.3, 0.3}, {0}, {0}},
    {"equal around another", {0.8, 1.5, 0.3, 0.8, 2, 0.1}, {0}, {0}},
    {"close", {0.8, 0.8 + 1e-9, 1.5, 0.3, 0.3 + 1e-13, 2}, {0}, {0}},
    {"Jordan blocks of order 2", {0.8, 0.8, 1.5, 1.5, 0.3, 0.3}, {1, 0, 1, 0, 0.01}, {0}},
    {"a Jordan block of order 3", {2, 0.5, 0.5, 0.5, 1.5, 0.2}, {0, 1, 1, 0, 0}, {0}},
    {"four zeros", {0, 0, 0, 0, 1.5, 2}, {1, 1, 1, 0, 0}, {0}},
    {"equal rotations", {0.5, 0.5, 0.5, 0.5, 1.5, 2}, {0.6, 0, 0.6, 0, 0}, {-0.6, 0, -0.6, 0, 0}},
};
enum { SPECTRA = sizeof spectra / sizeof *spectra };

static inline void product(int left, int right, int inner, const double *a, const double *b,
                           double *c) {
  cblas_dgemm(CblasColMajor, left ? CblasTrans : CblasNoTrans, right ? CblasTrans : CblasNoTrans, N,
              N, inner, 1, a, N, b, N, 0, c, N);
}

static inline double weighed(int rows, int columns, const double *a) {
  double sum = 0;
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < rows; i++)
      sum += sin(1 + i + 7 * j * j) * a[i + N * j];
  return sum;
}

/* Multiplies by a reflection from the left, the right, or both. */
static inline void reflect(double *a, int left, int right, double seed) {
  double v[N], h[SIZE], half[SIZE];
  for (int i = 0; i < N; i++)
    v[i] = sin(seed * (i + 1));
  for (int k = 0; k < SIZE; k++)
    h[k] = (k % (N + 1) == 0) - 2 * v[k % N] * v[k / N] / cblas_ddot(N, v, 1, v, 1);
  if (left)
    product(0, 0, N, h, a, half), memcpy(a, half, sizeof half);
  if (right)
    product(0, 0, N, a, h, half), memcpy(a, half, sizeof half);
}

/* As it is (0), in another orthogonal basis (1), or in one that is not orthogonal (2). */
static inline void make_matrix(const struct spectrum *s, int basis, double *a) {
  memset(a, 0, SIZE * sizeof *a);
  for (int i = 0; i < N; i++) {
    a[i * (N + 1)] = s->diagonal[i];
    if (i + 1 < N)
      a[i * (N + 1) + N] = s->above[i], a[i * (N + 1) + 1] = s->below[i];
  }
  for (int i = 0; basis == 2 && i + 1 < N; i++) {
    cblas_daxpy(N, 0.5, a + i + 1, N, a + i, N);
    cblas_daxpy(N, -0.5, a + i * N, 1, a + (i + 1) * N, 1);
  }
  reflect(a, basis, basis, 1.3);
}

/* The pencil of that matrix and the identity, as it is or mixed by two other matrices. With
   `infinite`, its last two rows and columns are a Jordan block at infinity instead. */
static inline void make_pencil(const struct spectrum *s, int basis, int infinite, double *a) {
  double *b = a + SIZE;
  make_matrix(s, 0, a);
  for (int k = 0; k < SIZE; k++)
    b[k] = k % (N + 1) == 0;
  if (infinite)
    a[SIZE - 1] = a[SIZE - N - 2] = b[SIZE - 2] = 1, b[SIZE - 1] = b[SIZE - N - 2] = 0;
  for (double *m = a; basis && m <= b; m += SIZE) {
    for (int i = 0; basis == 2 && i + 1 < N; i++)
      cblas_daxpy(N, 0.5, m + i + 1, N, m + i, N),
          cblas_daxpy(N, 0.3, m + i * N, 1, m + i * N + N, 1);
    reflect(m, 1, 0, 0.7), reflect(m, 0, 1, 1.3);
  }
}

/* A variable, as a program's would be. */
static double radius = 1;

static inline lapack_logical is_stable(const double *real, const double *imaginary) {
  return hypot(*real, *imaginary) < radius;
}
static inline lapack_logical is_stable_ratio(const double *real, const double *imaginary,
                                             const double *beta) {
  return hypot(*real, *imaginary) < radius * fabs(*beta);
}

/* Z1 T11 Z1' + Z1 Z1' / 3, from the leading blocks. */
static inline double restriction(const double *t, const double *z) {
  double block[SIZE] = {0}, half[SIZE], whole[SIZE];
  LAPACKE_dlacpy(COL, 'A', STABLE, STABLE, t, N, block, N);
  product(0, 0, STABLE, z, block, half), product(0, 1, STABLE, half, z, whole);
  const double sum = weighed(N, N, whole);
  product(0, 1, STABLE, z, z, whole);
  return sum + weighed(N, N, whole) / 3;
}

/* The solution of (A + 2) X + X (A + 2)' = C. */
static inline double lyapunov(const double *x) {
  double t[SIZE], z[SIZE], real[N], imaginary[N], half[SIZE], y[SIZE], scale;
  int none;
  for (int k = 0; k < SIZE; k++)
    t[k] = x[k] + 2 * (k % (N + 1) == 0), y[k] = cos(k);
  LAPACKE_dgees(COL, 'V', 'N', NULL, N, t, N, &none, real, imaginary, z, N);
  product(1, 0, N, z, y, half), product(0, 0, N, half, z, y);
  LAPACKE_dtrsyl(COL, 'N', 'T', 1, N, N, t, N, t, N, y, N, &scale);
  product(0, 0, N, z, y, half), product(0, 1, N, half, z, y);
  return weighed(N, N, y) / scale;
}

/* The transition of a model, which solves by the triangle of the second matrix. */
static inline double transition(const double *x) {
  double s[SIZE], t[SIZE], q[SIZE], z[SIZE], real[N], imaginary[N], beta[N];
  int stable;
  memcpy(s, x, sizeof s), memcpy(t, x + SIZE, sizeof t);
  LAPACKE_dgges(COL, 'V', 'V', 'S', is_stable_ratio, N, s, N, t, N, &stable, real, imaginary, beta,
                q, N, z, N);
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, STABLE, STABLE, 1,
              t, N, s, N);
  return stable == STABLE ? restriction(s, z) : NAN;
}

static inline int tell(int failures, const char *what, const struct spectrum *s, int basis) {
  if (failures)
    printf("  in %s at %s, in basis %d\n", what, s->name, basis);
  return failures;
}

/* Whether the last two eigenvalues are unstable, so that infinite ones can take their place. */
static inline int ends_unstable(const struct spectrum *s) {
  return s->diagonal[N - 2] > 1 && s->diagonal[N - 1] > 1;
}

#endif

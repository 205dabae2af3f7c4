// What has no derivative at a repeated eigenvalue is NaN, and so is what a program computes there
// from a triangle of the form, unless it is right.
// flags: -llapacke -lopenblas
#include "lapack/schur_cases.h"

static double t[SIZE], z[SIZE], real[N], imaginary[N];

static void decompose(const double *x, LAPACK_D_SELECT2 select) {
  int count;
  memcpy(t, x, sizeof t);
  LAPACKE_dgees(COL, 'V', select ? 'S' : 'N', select, N, t, N, &count, real, imaginary, z, N);
}

static double in_basis(const double *inner) {
  double half[SIZE], whole[SIZE];
  product(0, 0, N, z, inner, half), product(0, 1, N, half, z, whole);
  return weighed(N, N, whole);
}

/* Both are A A, where the eigenvalues are real. */
static double squared_by_trmm(const double *x) {
  double square[SIZE];
  decompose(x, NULL);
  memcpy(square, t, sizeof t);
  cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, N, N, 1, t, N,
              square, N);
  return in_basis(square);
}
static double squared_by_loops(const double *x) {
  double square[SIZE] = {0};
  decompose(x, NULL);
  for (int j = 0; j < N; j++)
    for (int i = 0; i <= j; i++)
      for (int k = i; k <= j; k++)
        square[i + N * j] += t[i + N * k] * t[k + N * j];
  return in_basis(square);
}
/* A sorted form whose triangle is copied, beside a product that reads all of it. */
static double squared_in_halves(const double *x) {
  double upper[SIZE] = {0}, square[SIZE];
  decompose(x, is_stable);
  for (int j = 0; j < N; j++)
    for (int i = 0; i <= j; i++)
      upper[i + N * j] = t[i + N * j];
  product(0, 0, N, upper, t, square);
  return in_basis(square);
}
static double squared(const double *x) {
  double square[SIZE];
  product(0, 0, N, x, x, square);
  return weighed(N, N, square);
}

static double first_vector(const double *x) { return decompose(x, NULL), z[0] * z[1]; }

/* The eigenvalues whose real parts lie within 0.1 of `centre`. */
static double centre;
static double exponentials(const double *x) {
  double sum = 0;
  decompose(x, NULL);
  for (int i = 0; i < N; i++)
    sum += fabs(real[i] - centre) < 0.1 ? exp(real[i]) * cos(imaginary[i]) : 0;
  return sum;
}

/* Takes the first of the eigenvalues near 0.8, on each pass over them. */
static int calls;
static lapack_logical first_only(const double *value, const double *unused) {
  (void)value, (void)unused;
  return calls++ % N == 0;
}
static double split(const double *x) { return calls = 0, decompose(x, first_only), z[0] * z[1]; }

DERIVE(squared_by_trmm)
DERIVE(squared_by_loops)
DERIVE(squared_in_halves)
DERIVE(squared)
DERIVE(first_vector)
DERIVE(exponentials)
DERIVE(split)

static double direction[SIZE];

static int count_nan(gradient_fn gradient, const double *x) {
  double g[SIZE] = {0};
  int count = 0;
  gradient(x, g);
  for (int k = 0; k < SIZE; k++)
    count += isnan(g[k]);
  return count;
}

static int count_wrong(gradient_fn gradient, const double *x) {
  double got[SIZE] = {0}, want[SIZE] = {0};
  int count = 0;
  gradient(x, got), squared_gradient(x, want);
  for (int k = 0; k < SIZE; k++)
    count += fabs(got[k] - want[k]) > 1e-8;
  return count;
}

#define EXPECT(condition) failures += tell(!(condition), #condition, s, basis)

int main(void) {
  double x[SIZE];
  int failures = 0;
  check_fill(SIZE, direction);
  for (const struct spectrum *s = spectra; s < spectra + SPECTRA; s++)
    for (int basis = 0; basis < 3; basis++) {
      make_matrix(s, basis, x);
      decompose(x, NULL);
      if (cblas_dasum(N, imaginary, 1) > 0)
        continue;
      EXPECT(!count_wrong(squared_by_trmm_gradient, x) &&
             !count_wrong(squared_by_loops_gradient, x));
      EXPECT(!(fabs(squared_by_trmm_tangent(x, direction) - squared_tangent(x, direction)) > 1e-8));
      EXPECT(
          !(fabs(squared_by_loops_tangent(x, direction) - squared_tangent(x, direction)) > 1e-8));
      if (basis == 0) {
        EXPECT(!count_wrong(squared_in_halves_gradient, x));
        EXPECT(!(fabs(squared_in_halves_tangent(x, direction) - squared_tangent(x, direction)) >
                 1e-8));
      }
      EXPECT(s != spectra || !count_nan(squared_by_loops_gradient, x));
      EXPECT(s != spectra || !isnan(squared_by_trmm_tangent(x, direction)));
    }

  const struct spectrum *s = spectra + 1;
  int basis = 0;
  make_matrix(s, basis, x);
  // Only the three entries that couple equal eigenvalues lose their derivatives.
  EXPECT(count_nan(squared_by_loops_gradient, x) == 3);
  EXPECT(count_nan(split_gradient, x) && isnan(split_tangent(x, direction)));
  centre = 0.8;
  EXPECT(!CHECK(exponentials, SIZE, x));

  for (s = spectra + 5, basis = 0; basis < 3; basis++) {
    make_matrix(s, basis, x);
    centre = 0.5;
    EXPECT(count_nan(exponentials_gradient, x) && isnan(exponentials_tangent(x, direction)));
    centre = 2;
    EXPECT(!CHECK(exponentials, SIZE, x));
  }

  s = spectra + 6, basis = 0;
  make_matrix(s, basis, x);
  x[0] = x[N + 1] = 0.5, x[N] = 0;
  EXPECT(count_nan(first_vector_gradient, x));
  return failures != 0;
}

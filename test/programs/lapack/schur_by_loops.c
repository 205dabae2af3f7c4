// A program that reads a Schur form with its own loops has its derivative at repeated eigenvalues,
// if it uses whole blocks. If it leaves out the zeros, however late, the result is right or NaN.
// flags: -llapacke -lopenblas
#include "lapack/schur_cases.h"

struct form {
  double t[SIZE], z[SIZE];
};

static struct form decompose(const double *x) {
  struct form f;
  double real[N], imaginary[N];
  int count;
  memcpy(f.t, x, sizeof f.t);
  LAPACKE_dgees(COL, 'V', 'N', NULL, N, f.t, N, &count, real, imaginary, f.z, N);
  return f;
}

static double in_basis(const double *z, const double *inner) {
  double half[SIZE], whole[SIZE];
  product(0, 0, N, z, inner, half), product(0, 1, N, half, z, whole);
  return weighed(N, N, whole);
}

static void multiply(const double *a, const double *b, double *c, int is_triangle) {
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      c[i + N * j] = 0;
      for (int k = is_triangle ? i : 0; k < (is_triangle ? j + 1 : N); k++)
        c[i + N * j] += a[i + N * k] * b[k + N * j];
    }
}

/* All of these are A A, where the eigenvalues are real. */
static double squared(const double *x) {
  double square[SIZE];
  product(0, 0, N, x, x, square);
  return weighed(N, N, square);
}

static double multiplied(const double *x) {
  const struct form f = decompose(x);
  double square[SIZE];
  multiply(f.t, f.t, square, 0);
  return in_basis(f.z, square);
}

static double transposed_and_scaled(const double *x) {
  const struct form f = decompose(x);
  double turned[SIZE], square[SIZE];
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      turned[j + N * i] = -2 * f.t[i + N * j];
  product(1, 1, N, turned, turned, square);
  return in_basis(f.z, square) / 4;
}

static double copied_by_columns(const double *x) {
  const struct form f = decompose(x);
  double copy[SIZE], square[SIZE];
  for (int j = N - 1; j >= 0; j--)
    memcpy(copy + N * j, f.t + N * j, N * sizeof *copy);
  multiply(copy, f.t, square, 0);
  return in_basis(f.z, square);
}

static double cut_after_scaling(const double *x) {
  const struct form f = decompose(x);
  const double factor = 2 + x[1];
  double scaled[SIZE], square[SIZE];
  for (int k = 0; k < SIZE; k++)
    scaled[k] = factor * f.t[k];
  multiply(scaled, scaled, square, 1);
  return in_basis(f.z, square) / (factor * factor);
}

static double cut_once_in_two(const double *x) {
  const struct form f = decompose(x);
  double first[SIZE], second[SIZE];
  multiply(f.t, f.t, first, 0), multiply(f.t, f.t, second, 1);
  return (in_basis(f.z, first) + in_basis(f.z, second)) / 2;
}

static double cleared(const double *x) {
  struct form f = decompose(x);
  double square[SIZE];
  for (int j = 0; j < N; j++)
    memset(f.t + N * j + j + 1, 0, (N - 1 - j) * sizeof *f.t);
  product(0, 0, N, f.t, f.t, square);
  return in_basis(f.z, square);
}

static double masked(const double *x) {
  const struct form f = decompose(x);
  double upper[SIZE], square[SIZE];
  for (int k = 0; k < SIZE; k++)
    upper[k] = f.t[k] * (k % N <= k / N);
  product(0, 0, N, upper, f.t, square);
  return in_basis(f.z, square);
}

static double cut_by_routine(const double *x) {
  const struct form f = decompose(x);
  double copy[SIZE], square[SIZE];
  for (int k = 0; k < SIZE; k++)
    copy[k] = -f.t[k], square[k] = f.t[k];
  cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, N, N, -1, copy, N,
              square, N);
  return in_basis(f.z, square);
}

DERIVE(squared)
DERIVE(cut_by_routine)
DERIVE(multiplied)
DERIVE(transposed_and_scaled)
DERIVE(copied_by_columns)
DERIVE(cut_after_scaling)
DERIVE(cut_once_in_two)
DERIVE(cleared)
DERIVE(masked)

static const double along[SIZE] = {1, -2, 3, 0.5, 0.7, -1, 2, 0.3, 0.9};

#define CURVATURE(f)                                                                               \
  __enzyme_fwddiff((void *)f##_tangent, enzyme_dup, x, along, enzyme_const, along)

static int differs(double got, double want, int may_be_nan) {
  return !(fabs(got - want) < 1e-7 || (may_be_nan && isnan(got)));
}

static int count_wrong(gradient_fn gradient, double tangent(const double *, const double *),
                       const double *x, int may_be_nan) {
  double got[SIZE] = {0}, want[SIZE] = {0}, direction[SIZE];
  check_fill(SIZE, direction);
  gradient(x, got), squared_gradient(x, want);
  int count = differs(tangent(x, direction), squared_tangent(x, direction), may_be_nan);
  for (int k = 0; k < SIZE; k++)
    count += differs(got[k], want[k], may_be_nan);
  return count;
}

#define EXPECT(f, may_be_nan)                                                                      \
  failures += tell(count_wrong(f##_gradient, f##_tangent, x, may_be_nan), #f, s, basis)

int main(void) {
  double x[SIZE];
  int failures = 0;
  for (const struct spectrum *s = spectra; s < spectra + SPECTRA; s++)
    for (int basis = 0; basis < 3; basis++) {
      make_matrix(s, basis, x);
      EXPECT(multiplied, 0), EXPECT(transposed_and_scaled, 0), EXPECT(copied_by_columns, 0);
      failures += tell(s == spectra + 1 && differs(CURVATURE(multiplied), CURVATURE(squared), 0),
                       "the second derivative", s, basis);
      const struct form f = decompose(x);
      if (cblas_dasum(N - 1, f.t + 1, N + 1) > 0)
        continue;
      const int is_repeated = s != spectra;
      EXPECT(cut_after_scaling, is_repeated), EXPECT(cut_once_in_two, is_repeated);
      EXPECT(cleared, is_repeated), EXPECT(masked, is_repeated);
      EXPECT(cut_by_routine, is_repeated);
    }
  return failures != 0;
}

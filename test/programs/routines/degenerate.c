// flags: -llapacke -lopenblas
// Singular matrices, repeated values and free phases: a derivative is right, or else NaN.
#include "derive.h"
#include <cblas.h>
#include <complex.h>
#include <lapacke.h>

enum { N = 3, SIZE = 24, COL = LAPACK_COL_MAJOR };

#define COPY(name)                                                                                 \
  double name[SIZE];                                                                               \
  memcpy(name, x, sizeof name)

static double determinant(const double *x) {
  COPY(a);
  int pivots[N];
  LAPACKE_dgetrf(COL, N, N, a, N, pivots);
  double product = 1;
  for (int i = 0; i < N; i++)
    product *= pivots[i] == i + 1 ? a[i * N + i] : -a[i * N + i];
  return product;
}

static double driver_determinant(const double *x) {
  COPY(a);
  int pivots[N];
  LAPACKE_dgesv(COL, N, 1, a, N, pivots, a + 9, N);
  return a[0] * a[4] * a[8] * (pivots[0] == 1 ? 1 : -1) * (pivots[1] == 2 ? 1 : -1);
}

/* Each driver fails, since a column is masked, and the last attempt is regularised. */
static double falls_back(const double *x) {
  double a[SIZE];
  int pivots[N], info = 1;
  for (int attempt = 0; info != 0; attempt++) {
    for (int i = 0; i < 12; i++)
      a[i] = (i < N ? 0 : x[i]) + (attempt == 6 && i % 4 == 0) * 3;
    info = attempt == 0   ? LAPACKE_dposv(COL, 'L', N, 1, a, N, a + 9, N)
           : attempt == 1 ? LAPACKE_dsysv(COL, 'L', N, 1, a, N, pivots, a + 9, N)
           : attempt == 2 ? LAPACKE_dgels(COL, 'N', N, N, 1, a, N, a + 9, N)
           : attempt == 3 ? LAPACKE_dptsv(COL, N, 1, a, a + 3, a + 9, N)
           : attempt == 4 ? LAPACKE_dgtsv(COL, 2, 1, a, a + 1, a + 5, a + 9, N)
                          : LAPACKE_dgesv(COL, N, 1, a, N, pivots, a + 9, N);
  }
  return a[9] * a[10] + a[11];
}

/* With nothing to solve, posv factorises, gels does not, and gesv does as its library likes. */
static double no_right_hand_side(const double *x) {
  COPY(a);
  int pivots[N];
  a[0] += 3, a[4] += 3, a[8] += 3;
  LAPACKE_dposv(COL, 'L', N, 0, a, N, a + 9, N);
  LAPACKE_dgels(COL, 'N', N, N, 0, a, N, a + 9, N);
  LAPACKE_dgesv(COL, N, 0, a, N, pivots, a + 9, N);
  return cblas_ddot(9, a, 1, x + 9, 1);
}

static double residual_of(const double *x, int by_svd) {
  COPY(a);
  double s[2];
  int rank;
  by_svd ? LAPACKE_dgelsd(COL, 5, 2, 2, a, 5, a + 10, 5, s, 1e-10, &rank)
         : LAPACKE_dgels(COL, 'N', 5, 2, 2, a, 5, a + 10, 5);
  return a[10] * a[16] + cblas_dnrm2(3, a + 12, 1) + cblas_ddot(3, a + 17, 1, a + 17, 1);
}
static double residual_by_qr(const double *x) { return residual_of(x, 0); }
static double residual_by_svd(const double *x) { return residual_of(x, 1); }

/* Column `which` of Q, or with `which` = N the logarithm of |det R|. */
static double qr_part(const double *x, int which) {
  COPY(a);
  double tau[N];
  LAPACKE_dgeqrf(COL, N, N, a, N, tau);
  if (which == N)
    return log(fabs(a[0] * a[4] * a[8]));
  const double sign = a[which * (N + 1)] < 0 ? -1 : 1;
  LAPACKE_dorgqr(COL, N, which + 1, which + 1, a, N, tau);
  return sign * (a[which * N] + 2 * a[which * N + 1] + 3 * a[which * N + 2]);
}
static double first_column(const double *x) { return qr_part(x, 0); }
static double second_column(const double *x) { return qr_part(x, 1); }
static double log_volume(const double *x) { return qr_part(x, N); }

/* The sum of the cubes of a 4 by 3 matrix's singular values, and the square of one entry of U. */
static double svd_part(const double *x, int column) {
  COPY(a);
  double s[N], u[16];
  LAPACKE_dgesdd(COL, 'A', 4, N, a, 4, s, u, 4, a + 12, N);
  return pow(s[0], 3) + pow(s[1], 3) + pow(s[2], 3) +
         pow(u[4 * column] + u[4 * column + 1] + 2 * u[4 * column + 2] + u[4 * column + 3], 2);
}
static double simple_vector(const double *x) { return svd_part(x, 0); }
static double repeated_vector(const double *x) { return svd_part(x, 1); }
static double null_vector(const double *x) { return svd_part(x, 3); }

static double power_sum(const double *x) {
  COPY(a);
  double re[N], im[N], sum = 0;
  LAPACKE_dgeev(COL, 'N', 'N', N, a, N, re, im, NULL, 1, NULL, 1);
  for (int i = 0; i < N; i++)
    sum += re[i] * re[i] - im[i] * im[i];
  return sum;
}

static double largest_value(const double *x) {
  COPY(a);
  double re[N], im[N], left[N * N];
  LAPACKE_dgeev(COL, 'V', 'N', N, a, N, re, im, left, N, NULL, 1);
  return fmax(re[0], fmax(re[1], re[2]));
}

static double phase_of_vector(const double *x) {
  double complex a[4] = {x[0], x[1] + I * x[2], 0, x[3] + 3};
  double w[2];
  LAPACKE_zheev(COL, 'V', 'L', 2, a, 2, w);
  return creal(a[1]) + cimag(a[1]);
}

static double steered(const double *x) {
  COPY(a);
  int pivots[N];
  double rcond;
  const double norm = LAPACKE_dlange(COL, '1', N, N, a, N);
  LAPACKE_dgetrf(COL, N, N, a, N, pivots);
  LAPACKE_dgecon(COL, '1', N, a, N, norm, &rcond);
  return rcond > 1e-9 ? a[8] * norm : 0;
}

static double by_identity_rotation(const double *x) {
  COPY(v);
  double d1 = 1, d2 = 1, x1 = x[0], param[5];
  cblas_drotmg(&d1, &d2, &x1, x[1], param);
  cblas_drotm(1, v + 2, 1, v + 3, 1, param);
  return v[3];
}

DERIVE(determinant)
DERIVE(driver_determinant)
DERIVE(falls_back)
DERIVE(no_right_hand_side)
DERIVE(residual_by_qr)
DERIVE(residual_by_svd)
DERIVE(first_column)
DERIVE(second_column)
DERIVE(log_volume)
DERIVE(simple_vector)
DERIVE(repeated_vector)
DERIVE(null_vector)
DERIVE(power_sum)
DERIVE(largest_value)
DERIVE(phase_of_vector)
DERIVE(steered)
DERIVE(by_identity_rotation)

static int is_undefined(const double *x, gradient_fn gradient, tangent_fn tangent) {
  double g[SIZE] = {0}, v[SIZE], sum = 0;
  check_fill(SIZE, v);
  gradient(x, g);
  for (int i = 0; i < SIZE; i++)
    sum += g[i];
  return isnan(sum) && (!tangent || isnan(tangent(x, v)));
}
#define UNDEFINED(f, x) named_failures(#f, !is_undefined(x, f##_gradient, f##_tangent))

int main(void) {
  double any[SIZE];
  check_fill(SIZE, any);
  const double last_pivot_zero[SIZE] = {1, 2, 4, 3, 1, 2, 4, 3, 6};
  const double first_pivot_zero[SIZE] = {0, 0, 0, 3, 1, 2, 4, 3, 7};
  const double rank_one[SIZE] = {1, 2, 3, 4, 5, 2, 4, 6, 8, 10, 1, 0, 2, 0, 1, 3, 1};
  const double second_reflector_skipped[SIZE] = {3, 4, 0, 1, 2, 0, 1, 1, 2};
  const double repeated_pair[SIZE] = {3, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  const double semisimple[SIZE] = {2, 0, 0, 0, 2, 0, 1, 1, 5};
  const double defective[SIZE] = {2, 0, 0, 1, 2, 0, 1, 1, 5};
  const double beside_a_defect[SIZE] = {2, 0, 0, 1, 0.5, 0, 0, 1, 0.5};
  const double nothing_to_zero[SIZE] = {1, 0, 2, 3};

  int failures = CHECK(determinant, SIZE, last_pivot_zero) +
                 CHECK(driver_determinant, SIZE, last_pivot_zero) + CHECK(falls_back, SIZE, any) +
                 CHECK(no_right_hand_side, SIZE, any) + CHECK(residual_by_qr, SIZE, any) +
                 CHECK(residual_by_svd, SIZE, any) + CHECK(steered, SIZE, any) +
                 CHECK(first_column, SIZE, second_reflector_skipped) +
                 CHECK(second_column, SIZE, second_reflector_skipped) +
                 CHECK(log_volume, SIZE, second_reflector_skipped) +
                 CHECK(simple_vector, SIZE, repeated_pair) + CHECK(power_sum, SIZE, semisimple) +
                 CHECK(largest_value, SIZE, beside_a_defect);
  failures += UNDEFINED(determinant, first_pivot_zero) + UNDEFINED(residual_by_svd, rank_one) +
              UNDEFINED(repeated_vector, repeated_pair) + UNDEFINED(null_vector, any) +
              UNDEFINED(power_sum, defective) + UNDEFINED(by_identity_rotation, nothing_to_zero);
  /* The real entry of this vector is 0 here, so nothing fixes its phase. */
  const double uncoupled[SIZE] = {5};
  failures +=
      named_failures("phase_of_vector", !is_undefined(uncoupled, phase_of_vector_gradient, NULL));
  return failures != 0;
}

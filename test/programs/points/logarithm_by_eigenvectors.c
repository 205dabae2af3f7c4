// V log(w) V' is smooth at the identity, though its vectors have no derivative there. Each is
// multiplied by 0, which must not pass for its being unused: both modes give NaN. A result that
// really does not use the vectors of a repeated value keeps its derivative.
// flags: -llapacke -lopenblas
#include "derive.h"
#include <cblas.h>
#include <lapacke.h>

enum { n = 3 };

static void decompose(const double *x, double *v, double *w) {
  memcpy(v, x, n * n * sizeof *v);
  LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', n, v, n, w);
}

static double by_loop(const double *x) {
  double v[n * n], w[n], sum = 0;
  decompose(x, v, w);
  for (int k = 0; k < n; k++)
    sum += log(w[k]) * v[n * k] * v[n * k + 1];
  return sum;
}

// No factor is 0, but the two terms' seeds cancel.
static double by_difference(const double *x) {
  double v[n * n], w[n], sum = 0, plain = 0;
  decompose(x, v, w);
  for (int k = 0; k < n; k++) {
    const double share = v[n * k] * v[n * k + 1];
    sum += w[k] * share, plain += share;
  }
  return sum - plain;
}

static double by_updates(const double *x) {
  double v[n * n], w[n], y[n * n] = {0};
  decompose(x, v, w);
  for (int k = 0; k < n; k++)
    cblas_dsyr(CblasColMajor, CblasLower, n, log(w[k]), v + n * k, 1, y, n);
  return y[1];
}

static double by_products(const double *x) {
  double v[n * n], w[n], d[n * n] = {0}, scaled[n * n], y[n * n];
  decompose(x, v, w);
  for (int k = 0; k < n; k++)
    d[k * n + k] = log(w[k]);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, v, n, d, n, 0, scaled, n);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, scaled, n, v, n, 0, y, n);
  return y[1];
}

// Each of these is an entry of A A - A, from two calls whose seeds are equal and opposite.
__attribute__((noinline)) static double power_by_loop(const double *v, const double *w, int power,
                                                      double shift) {
  double sum = 0;
  for (int k = 0; k < n; k++)
    sum += (pow(w[k], power) - shift) * v[n * k] * v[n * k + 1];
  return sum;
}

__attribute__((noinline)) static double power_by_products(const double *v, const double *w,
                                                          int power, double shift) {
  double d[n * n] = {0}, scaled[n * n], y[n * n];
  for (int k = 0; k < n; k++)
    d[k * n + k] = pow(w[k], power) - shift;
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, v, n, d, n, 0, scaled, n);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, scaled, n, v, n, 0, y, n);
  return y[1];
}

#define TWO_CALLS(name, power, shift)                                                              \
  static double name(const double *x) {                                                            \
    double v[n * n], w[n];                                                                         \
    decompose(x, v, w);                                                                            \
    return power(v, w, 2, shift) - power(v, w, 1, shift);                                          \
  }                                                                                                \
  DERIVE(name)

TWO_CALLS(ones_by_loops, power_by_loop, 0)
TWO_CALLS(zeros_by_loops, power_by_loop, 1)
TWO_CALLS(ones_by_products, power_by_products, 0)
TWO_CALLS(zeros_by_products, power_by_products, 1)

static double in_single_precision(const double *x) {
  float v[n * n], w[n];
  for (int i = 0; i < n * n; i++)
    v[i] = (float)x[i];
  LAPACKE_ssyevd(LAPACK_COL_MAJOR, 'V', 'L', n, v, n, w);
  double sum = 0;
  for (int k = 0; k < n; k++)
    sum += log(w[k]) * v[n * k] * v[n * k + 1];
  return sum;
}

static double by_general_vectors(const double *x) {
  double a[n * n], left[n * n], right[n * n], w[n], wi[n], sum = 0;
  memcpy(a, x, sizeof a);
  LAPACKE_dgeev(LAPACK_COL_MAJOR, 'V', 'V', n, a, n, w, wi, left, n, right, n);
  for (int k = 0; k < n; k++)
    sum += log(w[k]) * right[n * k + 1] * left[n * k] /
           cblas_ddot(n, left + n * k, 1, right + n * k, 1);
  return sum;
}

// The entry below the first of A - I, rebuilt from its singular vectors.
static double by_singular_vectors(const double *x) {
  double a[n * n], u[n * n], vt[n * n], s[n], sum = 0;
  for (int i = 0; i < n * n; i++)
    a[i] = x[i] - (i % (n + 1) == 0);
  LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', n, n, a, n, s, u, n, vt, n);
  for (int k = 0; k < n; k++)
    sum += u[n * k + 1] * s[k] * vt[k];
  return sum;
}

// All the vectors are scaled, but only the last is used.
static double leading_pair(const double *x) {
  double v[n * n], w[n];
  decompose(x, v, w);
  for (int k = 0; k < n; k++)
    cblas_dscal(n, log(w[k]), v + n * k, 1);
  return w[2] * v[2 * n] * v[2 * n + 2] + v[2 * n + 2] * v[2 * n + 2];
}

// Its gradient is 0 at the identity, so the inner rule multiplies the vectors by active zeros.
static double energy(const double *x) {
  double v[n * n], w[n], sum = 0;
  decompose(x, v, w);
  for (int k = 0; k < n; k++)
    sum += (w[k] - 1) * (w[k] - 1);
  return sum;
}
static double shear_stress(const double *x) {
  double g[n * n] = {0};
  __enzyme_autodiff((void *)energy, enzyme_dup, x, g);
  return g[1];
}

static double energy_by_norm(const double *x) {
  double a[n * n], w[n];
  memcpy(a, x, sizeof a);
  LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', n, a, n, w);
  for (int k = 0; k < n; k++)
    w[k] = log(w[k]);
  return pow(cblas_dnrm2(n, w, 1), 2);
}
static double stress_by_norm(const double *x) {
  double g[n * n] = {0};
  __enzyme_autodiff((void *)energy_by_norm, enzyme_dup, x, g);
  return g[1];
}

DERIVE(shear_stress)
DERIVE(stress_by_norm)
DERIVE(by_loop)
DERIVE(by_difference)
DERIVE(by_updates)
DERIVE(by_products)
DERIVE(in_single_precision)
DERIVE(by_general_vectors)
DERIVE(by_singular_vectors)
DERIVE(leading_pair)

static const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
static const double one_apart[] = {1, 0, 0, 0, 1, 0, 0, 0, 2};
static const double all_apart[] = {1, 0.1, 0.2, 0.1, 2, 0.3, 0.2, 0.3, 4};

static int is_finite_at(const double *x, void gradient(const double *, double *),
                        double tangent(const double *, const double *)) {
  const double across[n * n] = {0, 1};
  double g[n * n] = {0};
  gradient(x, g);
  return !isnan(g[1]) || !isnan(tangent(x, across));
}

#define HAS_NONE(f)                                                                                \
  named_failures(#f, is_finite_at(identity, f##_gradient, f##_tangent) +                           \
                         is_finite_at(one_apart, f##_gradient, f##_tangent))
#define HAS_NONE_AT_TIES(f) (HAS_NONE(f) + CHECK(f, n * n, all_apart))

int main(void) {
  return HAS_NONE_AT_TIES(ones_by_loops) + HAS_NONE_AT_TIES(zeros_by_loops) +
         HAS_NONE_AT_TIES(ones_by_products) + HAS_NONE_AT_TIES(zeros_by_products) +
         HAS_NONE_AT_TIES(by_loop) + HAS_NONE_AT_TIES(by_difference) +
         HAS_NONE_AT_TIES(by_updates) + HAS_NONE_AT_TIES(by_products) +
         HAS_NONE(in_single_precision) + HAS_NONE_AT_TIES(by_general_vectors) +
         HAS_NONE_AT_TIES(by_singular_vectors) + HAS_NONE_AT_TIES(shear_stress) +
         HAS_NONE_AT_TIES(stress_by_norm) + CHECK(leading_pair, n * n, one_apart);
}

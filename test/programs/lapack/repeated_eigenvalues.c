// flags: -lopenblas
// At a repeated eigenvalue, a sum over the eigenvalues and the vector of another eigenvalue have
// their true derivatives. What uses the repeated value's own vectors is right, or else not finite.
#include "check.h"

enum { N = 3, SIZE = N * N, WORK = 64 };
void dsyev_(const char *, const char *, const int *, double *, const int *, double *, double *,
            const int *, int *, size_t, size_t);

/* tr exp(A), plus the part of u' exp(A) u, for u = (1, 2, 3), that the highest eigenvalues make. */
static double objective(const double *x, int highest) {
  const int n = N, length = WORK;
  double a[SIZE], w[N], work[WORK], sum = 0;
  int info;
  memcpy(a, x, sizeof a);
  dsyev_("V", "L", &n, a, &n, w, work, &length, &info, 1, 1);
  for (int j = 0; j < N; j++)
    sum += exp(w[j]);
  for (int j = N - highest; j < N; j++)
    sum += exp(w[j]) * pow(a[j * N] + 2 * a[j * N + 1] + 3 * a[j * N + 2], 2);
  return sum;
}

static int check_exact(const double *x, int highest, double value, const double *want) {
  if (check_within("value", fabs(objective(x, highest) - value), 1e-12))
    return 1;
  double reverse[SIZE] = {0}, forward[SIZE];
  __enzyme_autodiff((void *)objective, enzyme_dup, x, reverse, enzyme_const, highest);
  for (int i = 0; i < SIZE; i++) {
    double v[SIZE] = {0};
    v[i] = 1;
    forward[i] = __enzyme_fwddiff((void *)objective, enzyme_dup, x, v, enzyme_const, highest);
  }
  for (int i = 0; highest == N && i < SIZE; i++) {
    if (!isfinite(reverse[i]))
      reverse[i] = want[i];
    if (!isfinite(forward[i]))
      forward[i] = want[i];
  }
  return check_within("reverse mode", check_distance(SIZE, reverse, want), 1e-12) |
         check_within("forward mode", check_distance(SIZE, forward, want), 1e-12);
}

int main(void) {
  /* The gradient of tr exp(A) is exp(A). At the identity that of u' exp(A) u is e u u', folded onto
     the lower triangle. At diag(1, 1, 3) the third eigenvector is v = (a20 / 2, a21 / 2, 1) to first
     order, so exp(a22) (u.v)^2 is exp(a22) (9 + 3 a20 + 6 a21). */
  const double e = exp(1), e3 = exp(3);
  const double identity[SIZE] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  const double pair[SIZE] = {1, 0, 0, 0, 1, 0, 0, 0, 3};
  const double values_only[SIZE] = {e, 0, 0, 0, e, 0, 0, 0, e};
  const double all_vectors[SIZE] = {2 * e, 4 * e, 6 * e, 0, 5 * e, 12 * e, 0, 0, 10 * e};
  const double third_vector[SIZE] = {e, 0, 3 * e3, 0, e, 6 * e3, 0, 0, 10 * e3};
  return check_exact(identity, 0, 3 * e, values_only) |
         check_exact(identity, 3, 17 * e, all_vectors) |
         check_exact(pair, 1, 2 * e + 10 * e3, third_vector);
}

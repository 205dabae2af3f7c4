// flags: -lopenblas
// Forward mode does without the tangent of factors that only solves read.
#include "derive.h"

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dpotrs_(const char *, const int *, const int *, const double *, const int *, double *,
             const int *, int *, size_t);

enum { N = 5, SIZE = N * N + N };
static const int n = N, one = 1;
/* The order of the second solve. At less than N, it has not the factors that were made. */
int order;

static double squares(const double *b) {
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += (i + 1) * b[i] * b[i];
  return sum;
}

static double by_lu(const double *x) {
  double a[N * N], b[N];
  int pivots[N], info;
  memcpy(a, x, sizeof a), memcpy(b, x + N * N, sizeof b);
  dgetrf_(&n, &n, a, &n, pivots, &info);
  dgetrs_("N", &n, &one, a, &n, pivots, b, &n, &info, 1);
  dgetrs_("T", &order, &one, a, &n, pivots, b, &n, &info, 1);
  dgetrs_("T", &n, &one, a, &n, pivots, b, &n, &info, 1);
  return squares(b);
}

static double by_cholesky(const double *x) {
  double sum = 0;
  for (int round = 0; round < order - 1; round++) {
    double *a = malloc(N * N * sizeof *a), b[N];
    int info;
    for (int i = 0; i < N * N; i++)
      a[i] = x[i] * (1 + round);
    memcpy(b, x + N * N, sizeof b);
    dpotrf_("L", &n, a, &n, &info, 1);
    dpotrs_(round == 1 ? "U" : "L", &n, &one, a, &n, b, &n, &info, 1);
    dpotrs_("L", &order, &one, a, &n, b, &n, &info, 1);
    free(a);
    sum += squares(b);
  }
  return sum;
}

/* The factors are changed before the solve. */
static double edited(const double *x) {
  double a[N * N], b[N];
  int pivots[N], info;
  memcpy(a, x, sizeof a), memcpy(b, x + N * N, sizeof b);
  dgetrf_(&n, &n, a, &n, pivots, &info);
  a[1] = x[2];
  dgetrs_("N", &n, &one, a, &n, pivots, b, &n, &info, 1);
  return squares(b);
}

DERIVE(by_lu)
DERIVE(by_cholesky)
DERIVE(edited)

typedef struct {
  double first, second;
} Pair;
Pair __enzyme_fwddiff_pair(void *, ...);

int main(void) {
  double x[SIZE], u[SIZE], v[SIZE];
  check_fill(SIZE, x), check_fill(SIZE, u), check_fill(SIZE, v);
  for (int i = 0; i < N; i++)
    x[i * N + i] += 4;
  int failures = CHECK(edited, SIZE, x);
  for (order = N - 1; order <= N; order++) {
    failures += CHECK(by_lu, SIZE, x) + CHECK(by_cholesky, SIZE, x);
    const Pair both = __enzyme_fwddiff_pair((void *)by_lu, enzyme_width, 2, x, u, v);
    failures += check_within("first lane", fabs(both.first / by_lu_tangent(x, u) - 1), 1e-12) +
                check_within("second lane", fabs(both.second / by_lu_tangent(x, v) - 1), 1e-12);
  }
  return failures != 0;
}

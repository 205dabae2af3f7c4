// flags: -llapacke -lopenblas
// levels: O0
// A QR factorisation skips the reflector of a column that is already reduced. With the signs of R's
// diagonal taken out, Q is smooth there.
#include "nested.h"
#include <complex.h>
#include <lapacke.h>

enum { M = 4, N = 3, COL = LAPACK_COL_MAJOR };
typedef double complex Number;

int rows = M, cols = N, layout = COL;
char side = 'L', trans = 'N';

static double sign_of(double pivot) { return pivot < 0 ? -1 : 1; }
static int reflectors(void) { return rows < cols ? rows : cols; }

/* All of Q, from a copy of the factors, and R. */
static double formed(const double *x) {
  double a[M * M], q[M * M] = {0}, tau[M], kept[M], sum = 0;
  const int k = reflectors();
  memcpy(a, x, sizeof a);
  LAPACKE_dgeqrf(layout, rows, cols, a, M, tau);
  memcpy(q, a, sizeof q), memcpy(kept, tau, k * sizeof *tau);
  LAPACKE_dorgqr(layout, rows, rows, k, q, M, kept);
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < M; i++) {
      const int down = layout == COL ? 1 : M, across = M + 1 - down;
      const double sign = j < k ? sign_of(a[j * (M + 1)]) : 1;
      sum += i < rows ? sin(sign * q[i * down + j * across] + i + 2.5 * j) : 0;
      sum += j <= i && i < cols ? cos(sign * a[j * down + i * across] + i) : 0;
    }
  return sum;
}

static void to_numbers(const double *x, int count, Number *z) {
  for (int i = 0; i < count; i++)
    z[i] = __builtin_complex(x[2 * i], x[2 * i + 1]);
}

static double score(const Number *z, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += sin(creal(z[i]) + i) * cos(cimag(z[i]) + 0.7 * i);
  return sum;
}

static double applied(const double *x) {
  Number a[M * N], c[M * M], tau[N];
  to_numbers(x, M * N, a), to_numbers(x + 2 * M * N, M * M, c);
  LAPACKE_zgeqrf(COL, M, N, a, M, tau);
  const int signs_first = (side == 'L') == (trans == 'N');
  for (int round = 0; round < 2; round++) {
    if (round == signs_first)
      LAPACKE_zunmqr(COL, side, trans, M, M, N, a, M, tau, c, M);
    else
      for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++)
          c[side == 'L' ? j + M * i : i + M * j] *= sign_of(creal(a[j * (M + 1)]));
  }
  return score(c, M * M);
}

/* The vectors themselves do not jump, nor does the residual that the driver leaves. */
static double driver(const double *x) {
  Number a[M * N], b[M];
  to_numbers(x, M * N, a), to_numbers(x + 2 * M * N, M, b);
  LAPACKE_zgels(COL, 'N', M, N, 1, a, M, b, M);
  return score(b, M) + score(a + 1, M - 1) + score(a + M + 2, M - 2);
}

/* By its own inputs, Q does not depend on a vector whose tau is 0. */
static double by_own_inputs(const double *x) {
  double q[M * N], sum = 0;
  memcpy(q, x, sizeof q);
  LAPACKE_dorgqr(COL, M, N, N, q, M, x + M * N);
  for (int i = 0; i < M * N; i++)
    sum += sin(q[i] + i);
  return sum;
}
static double by_both(const double *x) { return formed(x) + by_own_inputs(x + M * M); }

static double by_tau(const double *x) {
  double a[M * N], tau[N];
  memcpy(a, x, sizeof a);
  LAPACKE_dgeqrf(COL, M, N, a, M, tau);
  return tau[0];
}

/* One array holds tau and then something else, and no analysis can tell which reaches Q. */
int scaled = 0;
static double maybe_changed(const double *x) {
  double a[M * N], tau[N];
  memcpy(a, x, sizeof a);
  LAPACKE_dgeqrf(COL, M, N, a, M, tau);
  const double sign = sign_of(a[0]);
  for (int j = 0; j < scaled; j++)
    tau[j] *= x[j];
  LAPACKE_dorgqr(COL, M, N, N, a, M, tau);
  return sign * a[1];
}

DERIVE_TWICE(formed)
DERIVE(applied)
DERIVE(driver)
DERIVE(by_own_inputs)
DERIVE(by_both)
DERIVE(by_tau)
DERIVE(maybe_changed)

/* A random matrix in which the columns that `reduced` has as bits need no reflector. */
static void fill(double *x, int parts, int reduced) {
  check_fill(MOST_INPUTS, x);
  for (int j = 0; j < M; j++)
    for (int i = 0; i < M; i++) {
      double *entry = x + parts * (layout == COL ? i + M * j : j + M * i);
      if (i == j)
        entry[0] = j % 2 ? -2 - j : 2 + j;
      if (i == j && parts == 2 && reduced >> j & 1)
        entry[1] = 0;
      for (int k = j; k <= i; k++)
        if (i != j && reduced >> k & 1)
          entry[0] = entry[parts - 1] = 0;
    }
}

int main(void) {
  double x[MOST_INPUTS];
  int failures = 0;
  for (int reduced = 1; reduced < 1 << N; reduced++) {
    const int shapes[][2] = {{M, N}, {N, N}, {N, M}};
    for (layout = LAPACK_ROW_MAJOR; layout <= COL; layout++)
      for (int k = 0; k < 3; k++) {
        rows = shapes[k][0], cols = shapes[k][1];
        fill(x, 1, reduced);
        failures += CHECK_TWICE(formed, M * M, x);
      }
    layout = COL;
    fill(x, 2, reduced);
    for (int k = 0; k < 4; k++) {
      side = "LR"[k / 2], trans = "NC"[k % 2];
      failures += CHECK(applied, 2 * M * (N + M), x);
    }
    failures += CHECK(driver, 2 * M * (N + 1), x);
  }

  fill(x, 1, 7);
  memset(x + M * M, 0, (M + 1) * N * sizeof *x);
  failures += CHECK(by_own_inputs, (M + 1) * N, x + M * M);

  double v[MOST_INPUTS] = {0, 1}, g[3][MOST_INPUTS] = {{0}};
  v[M * M + 1] = 1;
  by_tau_gradient(x, g[0]), maybe_changed_gradient(x, g[1]), by_both_gradient(x, g[2]);
  failures += named_failures("by_tau", !isnan(g[0][1]) || !isnan(by_tau_tangent(x, v)));
  failures +=
      named_failures("maybe_changed", !isnan(g[1][1]) || !isnan(maybe_changed_tangent(x, v)));
  failures += named_failures("by_both", isfinite(g[2][M * M + 1]) && g[2][M * M + 1] != 0);
  return failures != 0;
}

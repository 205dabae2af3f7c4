// flags: -lopenblas
// Lanes share their products and solves, and a loop's thin updates of one matrix become one product.
// Each lane must agree with a request of its own, and that with differences.
#include "derive.h"
#include <cblas.h>
#include <complex.h>
#include <stdlib.h>
#include <string.h>

#define COL CblasColMajor
extern int enzyme_width, enzyme_dupv;
void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);
void dposv_(const char *, const int *, const int *, double *, const int *, double *, const int *,
            int *, size_t);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

enum { N = 26, SQUARE = N * N, COUNT = 2 * SQUARE + 2 * N, WIDTH = 5 };
typedef struct {
  double lanes[WIDTH];
} Lanes;
Lanes __enzyme_fwddiff_lanes(void *, ...);

/* More steps than one product gathers. */
int steps = 30, rounds = 3, order = N, one = 1, two = 2;
static const double *matrix(const double *x, int which) { return x + which * SQUARE; }
static double *start(const double *x, double *h) {
  return memcpy(h, x + 2 * SQUARE, 2 * N * sizeof *h);
}
static double energy(const double *h) {
  double sum = 0;
  for (int i = 0; i < 2 * N; i++)
    sum += sin(h[i] + i);
  return sum;
}

__attribute__((noinline)) static void layer(const double *a, double scale, double *h) {
  double z[N];
  memcpy(z, h, sizeof z);
  cblas_dgemv(COL, CblasNoTrans, N, N, 0.1 * scale, a, N, h, 1, scale, z, 1);
  for (int i = 0; i < N; i++)
    h[i] = sin(z[i]);
}

static double recurrent(const double *x) {
  double h[2 * N];
  start(x, h);
  for (int t = 0; t < steps; t++)
    layer(matrix(x, 0), x[1], h), layer(matrix(x, 1), 0.9, h);
  return energy(h);
}

/* The sums must arrive before each change of the matrix is reversed. */
static double trained(const double *x) {
  double h[2 * N], a[SQUARE];
  start(x, h);
  memcpy(a, x, sizeof a);
  for (int round = 0; round < rounds; round++) {
    for (int t = 0; t < rounds + 1; t++)
      layer(a, 0.9, h), layer(matrix(x, 1), 0.8, h);
    for (int i = 0; i < SQUARE; i++)
      a[i] = sin(a[i] + h[i % N]);
  }
  return energy(h);
}

/* Each round's matrix may get the memory of the last one. */
static double fresh(const double *x) {
  double h[2 * N];
  start(x, h);
  for (int round = 0; round < rounds; round++) {
    double *a = calloc(SQUARE, sizeof *a);
    for (int t = 0; t < rounds; t++)
      layer(round == 1 ? a : x, 0.9, h);
    free(a);
  }
  return energy(h);
}

static double structured(const double *x) {
  double h[2 * N], z[2 * N];
  start(x, h);
  for (int t = 0; t < rounds; t++) {
    cblas_dtrsv(COL, CblasLower, CblasTrans, CblasNonUnit, N, x, N, h, 2);
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasUnit, N, x, N, h + 1, -2);
    cblas_dsymv(COL, CblasUpper, N, 0.3, matrix(x, 1), N, h, 1, 1, h + N, 1);
    cblas_dgemm(COL, CblasTrans, CblasNoTrans, N, 2, N, 0.2, x, N, h, N, 0, z, N);
    cblas_dgemm(COL, CblasNoTrans, CblasTrans, 2, N, N, 0.2, z, 2, matrix(x, 1), N, 0.5, h, 2);
    cblas_dtrsm(COL, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, N, 2, 1.5, x, N, h, N);
  }
  return energy(h);
}

static double conjugated(const double *x) {
  const double complex weight = 0.1 + 0.2 * I, half = 0.5;
  double h[2 * N], z[2 * N];
  start(x, h), start(x, z);
  for (int t = 0; t < rounds; t++) {
    cblas_zgemv(COL, CblasConjTrans, N, N, &weight, x, N, h, 1, &half, z, 1);
    cblas_zhemv(CblasRowMajor, CblasLower, N, &weight, x, N, z, 1, &half, h, 1);
    cblas_ztrmv(CblasRowMajor, CblasUpper, CblasConjTrans, CblasUnit, N, x, N, h, 1);
  }
  return energy(h);
}

static double solved(const double *x) {
  double h[2 * N], a[SQUARE];
  int pivots[N], info;
  start(x, h);
  dgetrf_(&order, &order, memcpy(a, x, sizeof a), &order, pivots, &info);
  for (int t = 0; t < rounds; t++)
    dgetrs_(t % 2 ? "T" : "N", &order, &one, a, &order, pivots, h + t, &order, &info, 1);
  return energy(h);
}

/* The factors are read too. */
static double driven(const double *x) {
  double h[2 * N], a[SQUARE], b[SQUARE];
  int pivots[N], info;
  start(x, h);
  dgesv_(&order, &two, memcpy(a, x, sizeof a), &order, pivots, h, &order, &info);
  dposv_("L", &order, &one, memcpy(b, matrix(x, 1), sizeof b), &order, h, &order, &info, 1);
  for (int t = 0; t < rounds; t++)
    dgetrs_("T", &order, &one, a, &order, pivots, h + t, &order, &info, 1);
  return energy(h) + a[SQUARE - 1] * b[SQUARE - 1];
}

typedef struct {
  const double *a;
  double h[2 * N];
} State;
static void advance(long t, void *data) {
  State *state = data;
  layer(state->a, t % 2 ? 0.9 : 0.8, state->h);
}
static double replayed(const double *x) {
  State state = {x, {0}};
  start(x, state.h);
  __ligase_checkpoint(steps, 3, advance, &state);
  return energy(state.h);
}

static double x[COUNT], directions[WIDTH][COUNT], gradients[WIDTH][COUNT];

/* The last lane has no seed, and the others each another. */
static int check_lanes(gradient_fn gradient, tangent_fn tangent, Lanes tangents) {
  static double want[COUNT];
  int failures = 0;
  for (int lane = 0; lane < WIDTH; lane++) {
    gradient(x, memset(want, 0, sizeof want));
    for (int i = 0; i < COUNT; i++)
      want[i] = want[i] * (WIDTH - 1 - lane) + 1;
    failures += check_within("a gradient", check_distance(COUNT, gradients[lane], want), 1e-11) +
                check_within("a tangent",
                             fabs(tangents.lanes[lane] / tangent(x, directions[lane]) - 1), 1e-10);
  }
  return failures;
}

#define DERIVE_IN_LANES(f)                                                                         \
  DERIVE(f)                                                                                        \
  static void f##_into(const double *x, double *y) { *y = f(x); }                                  \
  static int f##_failures(void) {                                                                  \
    double y, seeds[WIDTH] = {4, 3, 2, 1, 0};                                                      \
    for (int i = 0; i < WIDTH * COUNT; i++)                                                        \
      gradients[i / COUNT][i % COUNT] = 1;                                                         \
    __enzyme_autodiff((void *)f##_into, enzyme_width, WIDTH, enzyme_dupv, sizeof x, x, gradients,  \
                      enzyme_dupv, sizeof y, &y, seeds);                                           \
    const Lanes tangents = __enzyme_fwddiff_lanes((void *)f, enzyme_width, WIDTH, enzyme_dupv,     \
                                                  sizeof x, x, directions);                        \
    return CHECK(f, COUNT, x) +                                                                    \
           named_failures(#f, check_lanes(f##_gradient, f##_tangent, tangents));                   \
  }

DERIVE_IN_LANES(recurrent)
DERIVE_IN_LANES(trained)
DERIVE_IN_LANES(fresh)
DERIVE_IN_LANES(structured)
DERIVE_IN_LANES(conjugated)
DERIVE_IN_LANES(solved)
DERIVE_IN_LANES(driven)
DERIVE_IN_LANES(replayed)

int main(void) {
  for (int i = 0; i < COUNT; i++) {
    x[i] = 0.1 * check_random() + (i < 2 * SQUARE && i % SQUARE % (N + 1) == 0 ? 1.5 : 0);
    for (int lane = 0; lane < WIDTH; lane++)
      directions[lane][i] = check_random();
  }
  x[1] = 0.9;
  return recurrent_failures() + trained_failures() + fresh_failures() + structured_failures() +
             conjugated_failures() + solved_failures() + driven_failures() + replayed_failures() !=
         0;
}

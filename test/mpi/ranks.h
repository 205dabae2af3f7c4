/* Checks a function that all the ranks run together, in every mode, against differences. */
#ifndef RANKS_H
#define RANKS_H

#include "check.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif
extern int enzyme_nofree;
typedef struct {
  double lane[2];
} Pair;
Pair __enzyme_fwddiff_pair(void *, ...);
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);
#ifdef __cplusplus
}
#endif

enum { N = 12, MOST_RANKS = 4 };
#define WORLD MPI_COMM_WORLD

static int rank, size, next, previous, failures;

static inline void start_for(int threading) {
  MPI_Init_thread(NULL, NULL, threading, &threading);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size, previous = (rank + size - 1) % size;
  for (int i = 0; i < 1000 * rank; i++)
    check_random();
}

static inline void start(void) { start_for(MPI_THREAD_SINGLE); }

static inline int finish(void) {
  MPI_Finalize();
  return failures != 0;
}

static inline void expect(const char *name, const char *what, double got, double want,
                          double tolerance) {
  if (fabs(got - want) <= tolerance * fmax(1, fabs(want)))
    return;
  printf("rank %d of %d, %s, %s: %.12g, not %.12g\n", rank, size, name, what, got, want);
  failures++;
}

/* No two entries, and no two ranks, count alike. */
static inline double score(int n, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(y[i] + 0.3 * i + 0.7 * rank);
  return sum;
}

static inline double dot(const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += a[i] * b[i];
  return sum;
}

typedef struct {
  double tangent, tangents[2];
  /* Of the sum over the ranks: plain, and two lanes, reversed twice with the seeds below. */
  double gradient[N], gradients[2][N];
} Derivatives;

typedef void (*derive_fn)(const double *x, const double *v, const double *w, Derivatives *d);

#define SEEDS(a, b) (double)(a), (double)(b)
#define CASE(f)                                                                                    \
  static double f(const double *x);                                                                \
  static void f##_derive(const double *x, const double *v, const double *w, Derivatives *d) {      \
    double *g = d->gradients[0], *h = d->gradients[1];                                             \
    d->tangent = __enzyme_fwddiff((void *)f, x, v);                                                \
    __enzyme_autodiff((void *)f, x, d->gradient);                                                  \
    const Pair both = __enzyme_fwddiff_pair((void *)f, enzyme_width, 2, x, v, w);                  \
    memcpy(d->tangents, &both, sizeof both);                                                       \
    void *tape = __enzyme_augmentfwd((void *)f, enzyme_width, 2, x, g, h);                         \
    __enzyme_reverse((void *)f, enzyme_width, 2, enzyme_nofree, x, g, h, SEEDS(rank, 1), tape);    \
    __enzyme_reverse((void *)f, enzyme_width, 2, x, g, h, SEEDS(2, -3), tape);                     \
  }                                                                                                \
  static double f(const double *x)

/* The derivative of this rank's value when each rank moves along its own `v`. */
static inline double difference(value_fn f, const double *x, const double *v, double h) {
  const double steps[4] = {-2, -1, 1, 2}, weights[4] = {1, -8, 8, -1};
  double sum = 0, moved[N];
  for (int k = 0; k < 4; k++) {
    for (int i = 0; i < N; i++)
      moved[i] = x[i] + steps[k] * h * v[i];
    sum += weights[k] * f(moved) / (12 * h);
  }
  return sum;
}

static inline void check_ranks(const char *name, value_fn f, derive_fn derive, double step,
                               double tolerance) {
  double x[N], v[N], w[N];
  check_fill(N, x), check_fill(N, v), check_fill(N, w);
  const double along_v = difference(f, x, v, step), along_w = difference(f, x, w, step);
  Derivatives d;
  memset(&d, 0, sizeof d);
  derive(x, v, w, &d);
  expect(name, "tangent", d.tangent, along_v, tolerance);
  expect(name, "first tangent", d.tangents[0], along_v, tolerance);
  expect(name, "second tangent", d.tangents[1], along_w, tolerance);
  double sums[4][2] = {{dot(d.gradient, v), along_v},
                       {dot(d.gradient, w), along_w},
                       {dot(d.gradients[0], v), (rank + 2) * along_v},
                       {dot(d.gradients[1], w), -2 * along_w}};
  MPI_Allreduce(MPI_IN_PLACE, sums, 8, MPI_DOUBLE, MPI_SUM, WORLD);
  for (int i = 0; i < 4; i++)
    expect(name, i < 2 ? "gradient" : "split gradient", sums[i][0], sums[i][1], tolerance);
}

#define CHECK(f) check_ranks(#f, f, f##_derive, 1e-4, 1e-8)
#define CHECK_SINGLE(f) check_ranks(#f, f, f##_derive, 2e-2, 1e-3)

#endif

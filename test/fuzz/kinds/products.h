/* What the cases of `products` start with. */
#ifndef FUZZ_PRODUCTS_H
#define FUZZ_PRODUCTS_H

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dpotrs_(const char *, const int *, const int *, const double *, const int *, double *,
             const int *, int *, size_t);
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);
#ifdef FUZZ_PLAIN
#define __ligase_checkpoint(steps, snapshots, step, data)                                          \
  for (long done = 0; done < (steps); done++)                                                      \
  step(done, data)
#else
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);
#endif

/* The runtime joins no calls on smaller matrices. */
enum { INPUTS = 6, N = 24, SQUARE = N * N };

/* The compiler cannot know these. */
extern int n, one, two, zero;
#ifdef PART_FUNCTIONS
int n = N, one = 1, two = 2, zero = 0;
#endif

/* Its diagonal dominates. */
static inline void fill(double *matrix, const double *x, int kind) {
  for (int k = 0; k < SQUARE; k++)
    matrix[k] = 0.004 * x[(k + kind) % INPUTS] * ((k * 7 + kind) % 11 - 5) + (k % (N + 1) == 0);
}

#define BEGIN                                                                                      \
  static const double ones[INPUTS] = {1, 1, 1, 1, 1, 1};                                           \
  double a[SQUARE], *b = malloc(sizeof a), c[SQUARE], h[2 * N], z[2 * N], total = 0;               \
  fill(a, x, 0), fill(b, x, 1), fill(c, ones, 2);                                                  \
  for (int k = 0; k < 2 * N; k++)                                                                  \
    h[k] = x[k % INPUTS] * (1 - 0.03 * k), z[k] = x[k / 9];

#define END                                                                                        \
  for (int k = 0; k < 2 * N; k++)                                                                  \
    total += 0.1 * h[k] * (k % 3 + 0.2 * z[k]);                                                    \
  free(b);

#endif

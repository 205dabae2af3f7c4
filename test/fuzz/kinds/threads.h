/* What the cases of `threads` start with. */
#ifndef FUZZ_THREADS_H
#define FUZZ_THREADS_H

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define OMP(...) _Pragma(TEXT_OF(omp __VA_ARGS__))
#define TEXT_OF(...) #__VA_ARGS__

double cblas_ddot(int n, const double *x, int incx, const double *y, int incy);
void cblas_dscal(int n, double alpha, double *x, int incx);

enum { INPUTS = 6, N = 11, M = 3 };

struct pair {
  double first, second;
};

/* The compiler cannot know these. */
extern int n, m, zero;
extern double c[N + M];
#ifdef PART_FUNCTIONS
int n = N, m = M, zero = 0;
double c[N + M] = {0.3, -0.8, 0.5, 1.1, 0.7, -0.4, -0.9, 0.6, 0.2, -1.2, 0.9, 0.4, 0.8, -0.3};

/* Other tests need the cores that an idle thread would spin on. */
__attribute__((constructor)) static void sleep_when_idle(void) { kmp_set_blocktime(0); }
#endif

#define BEGIN                                                                                      \
  double first[N + M], *second = malloc(sizeof first), *u = first, *v = second;                    \
  double total = 0, common = x[2], guarded = 0;                                                    \
  for (int k = 0; k < N + M; k++)                                                                  \
    u[k] = x[k % INPUTS] * (1 - 0.05 * k), v[k] = x[k / 3];

#define END                                                                                        \
  for (int k = 0; k < N + M; k++)                                                                  \
    total += 0.2 * u[k] * (k % 3 + v[k]) * common;                                                 \
  total += guarded;                                                                                \
  free(second);

#endif

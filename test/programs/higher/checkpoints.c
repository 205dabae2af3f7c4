// flags: -lopenblas
// A checkpointed loop and a recomputed function give the gradient and the memory of plain code.
#include "derive.h"
#include <cblas.h>

void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);
void __ligase_release_tape(void);
size_t __ligase_tape_peak(void);
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

enum { N = 5, SIZE = N * N + N, LONGEST = 3000 };
static long steps, snapshots;
static double history[LONGEST];

typedef struct {
  double *now, *next, *matrix, cost;
  unsigned random;
} State;

/* It swaps two arrays, draws from a generator, writes a history, and uses the heap. */
static void advance(long step, void *data) {
  State *s = data;
  const int n = N;
  int info;
  double *factor = calloc(N * N, sizeof *factor);
  for (int i = 0; i < N; i++)
    factor[i + i * N] = 2;
  cblas_dsyr(CblasColMajor, CblasLower, N, 1, s->now, 1, factor, N);
  dpotrf_("L", &n, factor, &n, &info, 1);
  cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, 0.5, s->matrix, N, s->now, 1, 0, s->next, 1);
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, N, factor, N, s->next, 1);
  free(factor);
  s->random = s->random * 1664525 + 1013904223;
  for (int i = 0; i < N; i++)
    s->next[i] = tanh(s->next[i]) + 0.1 * s->matrix[i];
  s->next[s->random % N] += 0.3;
  if (step % 7 == 3)
    s->matrix[1] *= 0.999;
  history[step] = s->next[0];
  s->cost += s->now[1] * history[step / 2];
  double *old = s->now;
  s->now = s->next, s->next = old;
}

static inline double simulate(const double *x, int is_marked) {
  double a[N], b[N], matrix[N * N];
  memcpy(a, x + N * N, sizeof a), memcpy(matrix, x, sizeof matrix);
  State s = {a, b, matrix, 0, 1};
  if (is_marked)
    __ligase_checkpoint(steps, snapshots, advance, &s);
  else
    for (long step = 0; step < steps; step++)
      advance(step, &s);
  /* What the steps read is overwritten before the reverse sweep. */
  s.matrix = s.next;
  for (int i = 0; i < N * N; i++)
    matrix[i] *= s.now[i % N];
  return s.cost + cblas_ddot(N * N, matrix, 1, x, 1);
}
static double plain(const double *x) { return simulate(x, 0); }
static double marked(const double *x) { return simulate(x, 1); }
DERIVE(plain)
DERIVE(marked)

/* A product with the Hessian. Returns the bytes of its tape. */
#define SECOND(f)                                                                                  \
  static double f##_second(const double *x, const double *v, double *product) {                    \
    double g[SIZE] = {0};                                                                          \
    __ligase_release_tape();                                                                       \
    __enzyme_fwddiff((void *)f##_gradient, x, v, g, memset(product, 0, sizeof g));                 \
    return (double)__ligase_tape_peak();                                                           \
  }
SECOND(plain)
SECOND(marked)

static double relax(double *y, double rate) {
  double sum = 0;
  for (int round = 0; round < 200; round++)
    for (int i = 0; i < N; i++)
      sum += y[i] += rate * sin(y[(i + 1) % N] - 2 * y[i]);
  return sum / 1000;
}
void *__ligase_recompute_relax = (void *)relax;

static void relax_step(long step, void *data) {
  double *y = data, local[N];
  memcpy(local, y, sizeof local);
  y[step % N] += relax(local, 0.001 * y[0]) + relax(y, 0.001);
}

/* Recomputed calls on their own, and inside a checkpointed loop. */
static double recomputed(const double *x) {
  double y[N], sum = 0;
  memcpy(y, x, sizeof y);
  for (int i = 0; i < 20; i++)
    sum += relax(y, 0.001 * x[N]) * y[1];
  __ligase_checkpoint(6, 2, relax_step, y);
  return sum + y[0] * y[2];
}
DERIVE(recomputed)

int main(void) {
  static const long cases[][2] = {{0, 1},  {1, 1},  {2, 5},     {9, 1},
                                  {30, 2}, {31, 4}, {100, 100}, {LONGEST, 10}};
  static double last[LONGEST];
  double x[SIZE];
  check_fill(SIZE, x);
  int failures = 0;
  size_t peaks[2];
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    double want[SIZE] = {0}, got[SIZE] = {0};
    steps = cases[i][0], snapshots = cases[i][1];
    plain_gradient(x, want);
    peaks[0] = __ligase_tape_peak(), __ligase_release_tape();
    memcpy(last, history, sizeof last), memset(history, 0, sizeof history);
    marked_gradient(x, got);
    peaks[1] = __ligase_tape_peak(), __ligase_release_tape();
    failures += check_within("gradient", check_distance(SIZE, got, want), 1e-12);
    failures += steps && check_within("history", check_distance((int)steps, history, last), 1e-12);
  }
  failures += check_within("share of the tape", (double)peaks[1] / (double)peaks[0], 0.15);
  double v[SIZE], want[SIZE], got[SIZE];
  check_fill(SIZE, v);
  const double whole = plain_second(x, v, want);
  failures += check_within("share of a Hessian's tape", marked_second(x, v, got) / whole, 0.15);
  failures += check_within("Hessian", check_distance(SIZE, got, want), 1e-12);

  /* A negative number of snapshots is a limit in bytes. */
  plain_gradient(x, memset(want, 0, sizeof want));
  for (snapshots = -150000; snapshots > -1000000; snapshots *= 2) {
    __ligase_release_tape();
    marked_gradient(x, memset(got, 0, sizeof got));
    failures += check_within("gradient in a limit", check_distance(SIZE, got, want), 1e-12);
    const double share = (double)__ligase_tape_peak() / (double)-snapshots;
    failures += check_within("share of the limit", share, 1);
  }
  steps = 12, snapshots = 3;
  failures += CHECK(marked, SIZE, x);
  __ligase_release_tape();
  failures += CHECK(recomputed, N + 1, x);
  /* All the calls together would tape 200 N numbers 32 times. */
  return failures + check_within("tape", (double)__ligase_tape_peak(), 8 * 8 * 200 * N) != 0;
}

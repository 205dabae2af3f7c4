// Stack and heap memory that is overwritten, moved and freed before the reverse sweep.
#include "derive.h"
#include <stdint.h>

enum { SIZE = 6 };
int length = SIZE;

__attribute__((noinline)) static double fold(const double *v, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += v[i] * v[(i + 1) % n] * (i + 1);
  return sum;
}

static double variable_length(const double *x) {
  double sum = 0;
  for (int n = 1; n <= length; n++) {
    double v[n];
    for (int i = 0; i < n; i++)
      v[i] = sin(x[i] + sum);
    sum += fold(v, n);
  }
  return sum;
}

/* The callee's array is gone, and its place reused, when the reverse sweep needs it. */
__attribute__((noinline)) static double with_local(const double *x, double shift) {
  double v[SIZE];
  for (int i = 0; i < length; i++)
    v[i] = x[i] * shift;
  return fold(v, length);
}
static double dead_frames(const double *x) { return with_local(x, with_local(x, x[0])); }

static double freed_and_reused(const double *x) {
  double *a = malloc(length * sizeof *a);
  for (int i = 0; i < length; i++)
    a[i] = exp(x[i]);
  const double first = fold(a, length);
  free(a);
  double *b = calloc(length, sizeof *b);
  for (int i = 0; i < length; i += 2)
    b[i] = first * x[i], b[i + 1] += x[i];
  const double second = fold(b, length);
  free(b);
  return second;
}

static double moves(const double *x) {
  double v[2 * SIZE];
  memcpy(v, x, length * sizeof *v);
  memcpy(v + SIZE, x, length * sizeof *v);
  double sum = fold(v, 2 * length);
  memmove(v + 2, v, 7 * sizeof *v);
  memset(v + 4, 0, (length - 4) * sizeof *v);
  sum *= fold(v, 2 * length);
  memmove(v, v + 1, length * sizeof *v);
  return sum + fold(v, 2 * length);
}

static double swapped_buffers(const double *x) {
  double one[SIZE], two[SIZE], *now = one, *next = two;
  memcpy(now, x, sizeof one);
  for (int step = 0; step < length; step++) {
    for (int i = 0; i < length; i++)
      next[i] = sin(now[i]) + 0.5 * now[(i + 1) % length];
    double *swap = now;
    now = next, next = swap;
  }
  return fold(now, length);
}

/* Some rows are constant, and which ones is known only at run time. */
static double rows_of_pointers(const double *x) {
  static const double fixed[2] = {0.4, -0.9};
  const double **rows = malloc(length * sizeof *rows);
  double scratch[2] = {x[0] * x[5], x[1]}, sum = 0;
  for (int i = 0; i < length; i++)
    rows[i] = i % 3 == 0 ? fixed : i % 3 == 1 ? scratch : x + i - 1;
  for (int i = 1; i < length; i++)
    sum += rows[i][0] * rows[i - 1][1];
  free(rows);
  return sum;
}

/* One block serves as doubles and then as integers. */
static double retyped_block(const double *x) {
  void *block = malloc(length * sizeof(double));
  double *reals = block;
  for (int i = 0; i < length; i++)
    reals[i] = x[i] * x[i];
  const double sum = fold(reals, length);
  int *indices = block;
  for (int i = 0; i < length; i++)
    indices[i] = (5 * i + 1) % length;
  const double picked = x[indices[length / 2]] * x[indices[length / 3]];
  free(block);
  return sum * picked;
}

/* An address is aligned in several steps, as an integer. */
static double aligned_by_hand(const double *x) {
  char *block = malloc(length * sizeof *x + 64);
  const uintptr_t past = (uintptr_t)block + 64;
  double *v = (double *)((past - 1) & ~(uintptr_t)63);
  for (int i = 0; i < length; i++)
    v[i] = x[i] * x[0];
  const double sum = fold((const double *)((uintptr_t)v + 8 * length - 16 - (uintptr_t)v % 8), 2);
  free(block);
  return sum;
}

static char arena[512] __attribute__((aligned(16)));
static size_t arena_used;

__attribute__((noinline)) static void *carve(size_t bytes) {
  arena_used += (bytes + 15) & ~(size_t)15;
  return arena + arena_used - ((bytes + 15) & ~(size_t)15);
}

/* The same bytes hold integers, addresses and floats of both widths in turn. */
static double in_an_arena(const double *x) {
  arena_used = 0;
  const double **rows = carve(length * sizeof *rows);
  int *order = carve(length * sizeof *order);
  double *v = carve(length * sizeof *v), sum = 0;
  for (int i = 0; i < length; i++)
    order[i] = (5 * i + 1) % length, v[i] = x[i] * x[1], rows[i] = v + order[i];
  for (int i = 0; i < length; i++)
    sum += *rows[i] * v[order[order[i]]];
  arena_used = 0;
  float *narrow = carve(length * sizeof *narrow);
  for (int i = 0; i < length; i++)
    narrow[i] = (float)(sum * x[i]);
  return narrow[length / 3] * narrow[length - 2] + sum;
}

__attribute__((noinline)) static void move_words(long *to, const long *from) {
  for (int i = 0; i < length; i += 2)
    to[i] = from[i];
}

/* C forbids this, and programs do it behind a barrier. */
static double moved_as_integers(const double *x) {
  double v[SIZE] = {0};
  move_words((long *)v, (const long *)x);
  __asm__ volatile("" : : "r"(v) : "memory");
  return v[2] * v[4];
}

static double single_precision(const double *x) {
  float *v = malloc(2 * length * sizeof *v), sum = 0;
  for (int i = 0; i < length; i++)
    v[i] = (float)x[i];
  memcpy(v + length, v, length * sizeof *v);
  for (int i = 0; i < length; i++)
    v[i] *= v[length + (i + 1) % length], sum += v[i] / (2 + v[length + i]);
  free(v);
  return sum;
}

DERIVE(variable_length)
DERIVE(dead_frames)
DERIVE(freed_and_reused)
DERIVE(moves)
DERIVE(swapped_buffers)
DERIVE(rows_of_pointers)
DERIVE(retyped_block)
DERIVE(aligned_by_hand)
DERIVE(in_an_arena)
DERIVE(moved_as_integers)
DERIVE(single_precision)

int main(void) {
  const double x[SIZE] = {0.3, -0.5, 0.8, 0.2, -0.7, 0.6};
  int failures = CHECK(variable_length, SIZE, x) + CHECK(dead_frames, SIZE, x);
  failures += CHECK(freed_and_reused, SIZE, x) + CHECK(moves, SIZE, x);
  failures += CHECK(swapped_buffers, SIZE, x) + CHECK(rows_of_pointers, SIZE, x);
  failures += CHECK(retyped_block, SIZE, x) + CHECK_SINGLE(single_precision, SIZE, x);
  failures += CHECK_SINGLE(in_an_arena, SIZE, x) + CHECK(moved_as_integers, SIZE, x);
  return failures + CHECK(aligned_by_hand, SIZE, x) != 0;
}

// flags: -lopenblas
// What the tape costs: a matrix that never changes is taped at most once, though its
// pointer may alias the others, and a repeated request allocates nothing for it.
#include "check.h"
#include <cblas.h>

enum { N = 200, STEPS = 100, MATRIX_BYTES = N * N * sizeof(double) };

/* The tape's chunks are all that this program gets from here. */
static size_t tape_bytes;
void *aligned_alloc(size_t alignment, size_t bytes) {
  void *block;
  tape_bytes += bytes;
  return posix_memalign(&block, alignment, bytes) ? NULL : block;
}

static double iterate(double *a, double *u, double *v, int change_at) {
  for (int step = 0; step < STEPS; step++) {
    if (step == change_at)
      a[1] *= 2;
    cblas_dgemv(CblasColMajor, CblasNoTrans, N, N, 1, a, N, u, 1, 0, v, 1);
    cblas_daxpy(N, 0.01, v, 1, u, 1);
  }
  return cblas_ddot(N, u, 1, u, 1);
}

static double solve_once(const double *a, double *u) {
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, N, a, N, u, 1);
  return cblas_ddot(N, u, 1, u, 1);
}

static double memory[2][N * N + 2 * N];
double *volatile primal = memory[0], *volatile shadow = memory[1];

static void reset(void) {
  for (int i = 0; i < N * N + N; i++)
    primal[i] = sin(i * i) / N, shadow[i] = 0;
}

static double slope(int change_at) {
  double *a = primal, *da = shadow;
  reset();
  __enzyme_autodiff((void *)iterate, a, da, a + N * N, da + N * N, a + N * N + N, da + N * N + N,
                    change_at);
  return da[1];
}

static double value(double shift, int change_at) {
  reset();
  primal[1] += shift;
  return iterate(primal, primal + N * N, primal + N * N + N, change_at);
}

int main(void) {
  reset();
  __enzyme_autodiff((void *)solve_once, primal, shadow, primal + N * N, shadow + N * N);
  int failures =
      check_within("matrices taped by one solve", (double)tape_bytes / MATRIX_BYTES, 0.25);

  for (int change_at = -1; change_at < STEPS; change_at += STEPS / 2) {
    const double want = (value(1e-4, change_at) - value(-1e-4, change_at)) / 2e-4;
    failures += check_within("gradient", fabs(slope(change_at) / want - 1), 1e-5);
  }
  failures += check_within("matrices taped by an iteration", (double)tape_bytes / MATRIX_BYTES, 6);
  failures += check_within("a tape at all", tape_bytes < MATRIX_BYTES, 0);

  tape_bytes = 0;
  slope(STEPS / 2 - 1);
  failures += check_within("bytes allocated by a repeated request", (double)tape_bytes, 0);
  return failures != 0;
}

// flags: -lopenblas
// Temporaries that take each other's shadows, however their lives interleave.
#include "derive.h"
#include <cblas.h>

#define OPAQUE __attribute__((noinline)) static

enum { N = 12 };
static volatile int count = 6;

static double squares(int n, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(y[i] + i) * y[(i + 1) % n];
  return sum;
}

static double grown(const double *x) {
  double sum = 0;
  for (int round = 0; round < count; round++) {
    double *y = NULL;
    for (int n = 1; n <= round + 1; n++) {
      y = realloc(y, n * sizeof *y);
      y[n - 1] = x[n + round] * (1 + sum / 8);
    }
    sum += squares(round + 1, y);
    free(y);
  }
  return sum;
}

/* Blocks die in another order than they were born, and some outlive the loop. */
static double queued(const double *x) {
  double *held[3] = {NULL, NULL, NULL}, sum = 0;
  for (int round = 0; round < 3 * count; round++) {
    double *y = calloc(4, sizeof *y), *older = held[round * round % 3];
    y[round % 4] = x[round % N] + (older ? squares(4, older) : 0);
    free(older);
    held[round * round % 3] = y;
  }
  for (int i = 0; i < 3; i++)
    sum += held[i] ? squares(4, held[i]) : 0, free(held[i]);
  return sum;
}

static double on_stack(const double *x) {
  double sum = 0;
  for (int round = 1; round < count; round++) {
    double y[round % 3 + 2];
    for (int i = 0; i < round % 3 + 2; i++)
      y[i] = i == 1 ? 0.5 : x[i + round] * cos(sum);
    sum += squares(round % 3 + 2, y);
  }
  return sum;
}

/* One call frees blocks with shadows and without, and with floats of either width. */
OPAQUE void release(void *block, int depth) { depth ? release(block, depth - 1) : free(block); }
typedef struct {
  int index, unused;
  double weight;
} Entry;
static double mixed(const double *x) {
  double sum = 0;
  for (int round = 0; round < count; round++) {
    Entry *entries = malloc(2 * sizeof *entries);
    int *order = malloc(32);
    for (int i = 0; i < 2; i++)
      order[i] = round + i, entries[i] = (Entry){order[i], -1, x[round] * x[i]};
    release(order, round % 2);
    sum += entries[round % 2].weight * x[entries[1].index];
    release(entries, 1);
    double *y = calloc(4, sizeof *y);
    y[round % 4] = sum;
    sum = squares(4, y) + x[round];
    release(y, 0);
  }
  return sum;
}

static double with_blas(const double *x) {
  double sum = 1;
  for (int round = 0; round < count; round++) {
    double *u = calloc(3, sizeof *u), *v = calloc(3, sizeof *v);
    u[round % 3] = sum;
    cblas_dgemv(CblasColMajor, CblasNoTrans, 3, 3, 1, x, 3, u, 1, 1, v, 1);
    free(u);
    sum = sin(cblas_ddot(3, v, 1, x + round, 1)) + 1;
    free(v);
  }
  return sum;
}

DERIVE(grown)
DERIVE(queued)
DERIVE(on_stack)
DERIVE(mixed)
DERIVE(with_blas)

int main(void) {
  double x[N];
  check_fill(N, x);
  return CHECK(grown, N, x) + CHECK(queued, N, x) + CHECK(on_stack, N, x) + CHECK(mixed, N, x) +
         CHECK(with_blas, N, x);
}

// flags: -fopenmp -lopenblas -Werror
// levels: O0 O2 O3 TSan
// The ways in which threads share active memory, whose adjoints must not race.
#include "threads.h"

#include <cblas.h>

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);

enum { N = 4, SIZE = N * N + N, CELLS = 67 };
static volatile int cells = CELLS;

static void spread(const double *x, double *y, int count) {
  for (int i = 0; i < count; i++)
    y[i] = x[i % SIZE] * cos(i);
}

static double weighed(const double *y, int count) {
  double total = 0;
  for (int i = 0; i < count; i++)
    total += sin(y[i] + i);
  return total;
}

// What a thread reads in one step, its neighbour wrote in the step before.
static double stencil(const double *x) {
  const int n = cells;
  double *both = malloc(2 * n * sizeof *both);
  spread(x, both, 2 * n);
#pragma omp parallel
  for (int step = 0; step < 4; step++) {
    const double *u = both + step % 2 * n;
    double *next = both + (1 - step % 2) * n;
#pragma omp for
    for (int i = 1; i < n - 1; i++)
      next[i] = u[i] + x[0] * (u[i - 1] * u[i + 1] - u[i]);
  }
  const double total = weighed(both, 2 * n);
  free(both);
  return total;
}

// A thread reads what it has just written, beside entries that others write.
static double own_recurrences(const double *x) {
  const int n = cells;
  double y[5 * CELLS];
  spread(x, y, 5 * n);
#pragma omp parallel for
  for (int k = 0; k < 5; k++) {
    for (int i = 1; i < n; i++)
      y[5 * i + k] = y[5 * i + k - 5] * x[k] + y[5 * (i / 2) + k] / 2;
    memmove(&y[k], &y[5 + k], sizeof *y);
    y[10 + k] = y[k] * y[10 + k] * y[15 + k];
    y[15 + k] = 0;
  }
  return weighed(y, 5 * n);
}

// More blocks than a thread has accumulators, too far apart to merge, and read at random.
static double scattered(const double *x) {
  enum { ROWS = 45, GAP = 1 << 12 };
  double *rows[ROWS], total = 0;
  for (int r = 0; r < ROWS; r++)
    (rows[r] = malloc(GAP * sizeof **rows))[r] = x[r % SIZE] * r / ROWS;
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 7)
  for (int i = 0; i < 400; i++)
    total += rows[i * 7 % ROWS][i * 7 % ROWS] * rows[i * i % ROWS][i * i % ROWS];
  for (int r = 0; r < ROWS; r++)
    free(rows[r]);
  return total;
}

// One thread makes a block, all read it, and another frees it.
static double published(const double *x) {
  double total = 0, *block = NULL;
#pragma omp parallel reduction(+ : total)
  for (int round = 1; round < 4; round++) {
#pragma omp single
    spread(x, block = malloc(cells * sizeof *block), cells);
#pragma omp for
    for (int i = 0; i < CELLS; i++)
      total += block[i] * block[(i + round) % CELLS];
#pragma omp single
    free(block);
  }
  return total;
}

// Power iteration: the threads write blocks of rows, and all read the whole vector.
static double products(const double *x) {
  double v[2][N], wide[N * N];
  memcpy(v[0], x + N * N, sizeof v[0]);
#pragma omp parallel
  {
    for (int step = 0; step < 3; step++) {
#pragma omp for
      for (int i = 0; i < N; i += 2)
        cblas_dgemv(CblasColMajor, CblasNoTrans, 2, N, x[1], x + i, N, v[step % 2], 1, 0,
                    v[1 - step % 2] + i, 1);
    }
#pragma omp for
    for (int i = 0; i < N; i++) {
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, 1, N, N, 1, x + i, N, x, N, 0, wide + i,
                  N);
      const double own = cblas_ddot(N, wide + i, N, v[1], -1);
      cblas_dscal(N, own, wide + i, N);
      cblas_daxpy(0, own, x, 1, wide + i, N);
    }
  }
  return weighed(wide, N * N);
}

static void factorise(const double *x, double shift, double *lu, int *pivots) {
  const int n = N;
  int info;
  memcpy(lu, x, sizeof(double[N * N]));
  for (int i = 0; i < N; i++)
    lu[i * N + i] += shift;
  dgetrf_(&n, &n, lu, &n, pivots, &info);
}

static void solve(const double *lu, const int *pivots, double *b) {
  const int n = N, one = 1;
  int info;
  dgetrs_("N", &n, &one, lu, &n, pivots, b, &n, &info, 1);
}

// Factors that the threads share, and factors of their own.
static double solves(const double *x) {
  double lu[N * N], b[7][N];
  int pivots[N];
  factorise(x, 3, lu, pivots);
  spread(x + 1, b[0], N);
  solve(lu, pivots, b[0]);
#pragma omp parallel for
  for (int k = 1; k < 7; k++) {
    double own[N * N];
    int own_pivots[N];
    spread(x, b[k], N);
    solve(lu, pivots, b[k]);
    factorise(x, 3 + k, own, own_pivots);
    solve(own, own_pivots, b[k]);
  }
  return weighed(b[0], 7 * N);
}

static double table[SIZE];
static double *workspace;

static double globals(const double *x) {
  double total = 0;
#pragma omp parallel for
  for (int i = 0; i < SIZE; i++)
    workspace[i] = (table[i] = x[i] * x[0]) + x[1];
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < SIZE; i++)
    total += weighed(table, i + 1) * workspace[SIZE - 1 - i];
  return total;
}

// One read serves shared memory and a thread's own, some of which is never written.
__attribute__((noinline)) static double folded(const double *v, int depth) {
  return depth < 0 ? 0 : sin(v[depth] + folded(v, depth - 1)) * cos(folded(v, depth - 2));
}
static double own_or_shared(const double *x) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < cells / 8; i++) {
    double *own = calloc(N, sizeof *own);
    own[i % N] = x[i] * x[i + 1];
    total += folded(x + i, N - 1) * folded(own, N - 1);
    free(own);
  }
  return total;
}

// A region with nothing active runs as it is.
static double constants(const double *x) {
  double weights[SIZE];
  int threads = 0;
#pragma omp parallel
#pragma omp atomic
  threads++;
#pragma omp parallel for
  for (int i = 0; i < SIZE; i++)
    weights[i] = cos(i);
  return cblas_ddot(SIZE, weights, 1, x, 1) * threads;
}

DERIVE(stencil)
DERIVE(own_recurrences)
DERIVE(scattered)
DERIVE(published)
DERIVE(products)
DERIVE(solves)
DERIVE(globals)
DERIVE(own_or_shared)
DERIVE(constants)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  workspace = malloc(SIZE * sizeof *workspace);
  int failures = CHECK_THREADS(stencil, SIZE, x) + CHECK_THREADS(own_recurrences, SIZE, x);
  failures += CHECK_THREADS(scattered, SIZE, x) + CHECK_THREADS(published, SIZE, x);
  failures += CHECK_THREADS(products, SIZE, x) + CHECK_THREADS(solves, SIZE, x);
  failures += CHECK_THREADS(globals, SIZE, x) + CHECK_THREADS(constants, SIZE, x);
  failures += CHECK_THREADS(own_or_shared, SIZE, x);
  free(workspace);
  return failures != 0;
}

// flags: -lopenblas -fopenmp
// The lanes of a wide request run in gangs. Each still gives what a request of its own does, and the
// primal runs once.
#include "check.h"

#ifndef WIDTH
#define WIDTH 24
#endif

extern int enzyme_dupv, enzyme_primal_return;
void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);

enum { N = 3, SIZE = N * N + N };
int count = SIZE, lanes = WIDTH;
static int runs;
static double kept[N];

static double cube(double x) { return x * x * x; }
typedef struct {
  double value, slope;
} Dual;
static Dual cube_tangent(double x, double dx) { return (Dual){cube(x), 3 * x * x * dx}; }
typedef struct {
  double *tape, value;
} Taped;
static Taped cube_first(double x) {
  double *slope = malloc(sizeof *slope);
  *slope = 3 * x * x;
  return (Taped){slope, cube(x)};
}
static double cube_second(double x, double seed, double *slope) {
  const double share = *slope * seed;
  free(slope);
  return (void)x, share;
}
void *__enzyme_register_derivative_cube[] = {(void *)cube, (void *)cube_tangent};
void *__enzyme_register_gradient_cube[] = {(void *)cube, (void *)cube_first, (void *)cube_second};

__attribute__((noinline)) static double *copied(const double *x, int entries) {
  return memcpy(malloc(entries * sizeof *x), x, entries * sizeof *x);
}

/* Routines, a custom rule, a global, and blocks whose shadows are used again. */
static void solved(const double *x, double *y) {
  const int n = N, one = 1;
  int info, pivots[N];
  runs++;
  double *lu = copied(x, N * N);
  memcpy(kept, x + N * N, sizeof kept);
  dgetrf_(&n, &n, lu, &n, pivots, &info);
  for (int round = 0; round < 3; round++) {
    double *b = copied(kept, N);
    dgetrs_("N", &n, &one, lu, &n, pivots, b, &n, &info, 1);
    for (int i = 0; i < N; i++)
      kept[i] = b[i] > 0 ? cube(sin(b[i])) : sin(b[i]);
    free(b);
  }
  memcpy(y, kept, sizeof kept);
  free(lu);
}

typedef struct Node {
  double value;
  struct Node *next;
} Node;

static double folded(const Node *list, double carried) {
  return list ? folded(list->next, tanh(carried + list->value)) * list->value : carried;
}

/* Shadows and tangents as parameters and results, and shadows on the tape. */
static void listed(const double *x, double *y) {
  runs++;
  Node nodes[count], *list = NULL;
  for (int i = 0; i < count; i++)
    if (x[i] > -0.5)
      nodes[i] = (Node){1 + x[i], list}, list = nodes + i;
  y[0] = folded(list, x[0]), y[1] = folded(list->next, y[0]), y[2] = 1;
}

/* A loop that each gang can run again, one that it cannot, and one whose seeds may be zero. */
static void looped(const double *x, double *y) {
  runs++;
  double work[SIZE] = {0}, least = INFINITY, total = 0;
  for (int i = 1, n = count; i < n - 1; i++)
    work[i] = x[i - 1] * x[i + 1] - x[i] * x[i];
  for (int i = 0, n = count; i < n; i++)
    work[i] += work[i] * x[i];
  for (int shift = 0; shift < count; shift++) {
    double distance = 0;
    for (int i = 0, n = count; i < n; i++)
      distance += (work[i] - x[shift]) * (work[i] - x[shift]);
    least = distance < least ? distance : least, total += work[shift];
  }
  y[0] = least, y[1] = total, y[2] = work[3];
}

static void advance(long step, void *data) {
  double *state = data;
  state[step % SIZE] += 0.3 * sin(state[(step + 1) % SIZE]) * state[(step + 5) % SIZE];
}

static void stepped(const double *x, double *y) {
  runs++;
  double state[SIZE];
  memcpy(state, x, sizeof state);
  __ligase_checkpoint(30, 3, advance, state);
  memcpy(y, state, N * sizeof *y);
}

static void threaded(const double *x, double *y) {
  runs++;
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < N; i++)
    y[i] = x[i] * exp(x[i + N]);
}

static double weighed(const double *x) {
  double y[N];
  looped(x, y);
  return y[0] * y[1];
}

static void curved(const double *x, double *y) {
  double gradient[SIZE] = {0};
  __enzyme_autodiff((void *)weighed, x, gradient);
  memcpy(y, gradient + 2, N * sizeof *y);
}

typedef struct {
  double x[WIDTH][SIZE], y[WIDTH][N];
} Shadows;
static double point[SIZE], values[N];
static Shadows start, together, apart;

static int differ(const char *name, const char *mode, int runs_of_wide) {
  int failures = runs_of_wide != 1;
  for (int lane = 0; lane < WIDTH; lane++) {
    for (int i = 0; i < SIZE; i++)
      failures += !(fabs(together.x[lane][i] - apart.x[lane][i]) < 1e-10);
    for (int i = 0; i < N; i++)
      failures += !(fabs(together.y[lane][i] - apart.y[lane][i]) < 1e-10);
  }
  if (failures)
    printf("%s by %s: %d failures, %d runs\n", name, mode, failures, runs_of_wide);
  return failures;
}

#define IN_LANES(f)                                                                                \
  (void *)f, enzyme_width, WIDTH, enzyme_dupv, sizeof *together.x, point, together.x, enzyme_dupv, \
      sizeof *together.y, values, together.y
#define COMPARE(f, request, wide)                                                                  \
  do {                                                                                             \
    together = apart = start;                                                                      \
    for (int lane = 0; lane < lanes; lane++)                                                       \
      request((void *)f, point, apart.x[lane], values, apart.y[lane]);                             \
    runs = 0, wide;                                                                                \
    failures += differ(#f, #wide, runs);                                                           \
  } while (0)
#define COMPARE_BOTH(f)                                                                            \
  COMPARE(f, __enzyme_fwddiff, __enzyme_fwddiff(IN_LANES(f)));                                     \
  COMPARE(f, __enzyme_autodiff, __enzyme_autodiff(IN_LANES(f)))

typedef struct {
  double value, lanes[WIDTH];
} Results;
Results __enzyme_fwddiff_lanes(void *, ...), __enzyme_autodiff_lanes(void *, ...);

static double scaled(double by, const double *x) { return by * x[0] * x[1]; }

static int results_differ(void) {
  together = start;
  const Results forward =
      __enzyme_fwddiff_lanes((void *)scaled, enzyme_primal_return, enzyme_width, WIDTH,
                             enzyme_const, 2.0, enzyme_dupv, sizeof *start.x, point, together.x);
  const Results reverse = __enzyme_autodiff_lanes((void *)scaled, enzyme_primal_return,
                                                  enzyme_width, WIDTH, 2.0, enzyme_const, point);
  int failures = (forward.value != scaled(2, point)) + (reverse.value != forward.value);
  for (int lane = 0; lane < WIDTH; lane++) {
    const double slope = 2 * (start.x[lane][0] * point[1] + point[0] * start.x[lane][1]);
    failures += !(fabs(forward.lanes[lane] - slope) < 1e-14);
    failures += !(fabs(reverse.lanes[lane] - point[0] * point[1]) < 1e-14);
  }
  return failures;
}

int main(void) {
  check_fill(SIZE, point);
  for (int i = 0; i < N; i++)
    point[i * (N + 1)] += 2;
  // Only one lane in the middle has a seed for the first output.
  for (int lane = 0; lane < WIDTH; lane++) {
    check_fill(SIZE, start.x[lane]), check_fill(N, start.y[lane]);
    start.y[lane][0] *= lane == WIDTH / 2;
  }
  int failures = results_differ();
  COMPARE_BOTH(solved);
  COMPARE_BOTH(listed);
  COMPARE_BOTH(looped);
  COMPARE_BOTH(stepped);
  COMPARE_BOTH(threaded);
  COMPARE_BOTH(curved);
  COMPARE(listed, __enzyme_autodiff,
          __enzyme_reverse(IN_LANES(listed), __enzyme_augmentfwd(IN_LANES(listed))));
  return failures != 0;
}

// flags: -lopenblas
// Each lane gives what a request of its own does: by value and strided, through globals, records,
// fused solves and custom rules, and under a second derivative. The primal runs once.
#include "check.h"

extern int enzyme_dupv, enzyme_primal_return;
void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dgetrs_(const char *, const int *, const int *, const double *, const int *, const int *,
             double *, const int *, int *, size_t);

enum { N = 3, SIZE = N * N + N, WIDTH = 3 };
typedef struct {
  double value, lanes[WIDTH];
} Tangents;
typedef struct {
  double by_x[WIDTH], by_y[WIDTH];
} Adjoints;
Tangents __enzyme_fwddiff_lanes(void *, ...);
Adjoints __enzyme_autodiff_lanes(void *, ...);

static int runs;
static double kept[N];

static double cube(double x) { return x * x * x; }
typedef struct {
  double value, slope;
} Dual;
static Dual cube_tangent(double x, double dx) { return (Dual){cube(x), 3 * x * x * dx}; }
static double cube_second(double x, double seed) { return 3 * x * x * seed; }
static double cube_first(double x) { return cube(x); }
void *__enzyme_register_derivative_cube[] = {(void *)cube, (void *)cube_tangent};
void *__enzyme_register_gradient_cube[] = {(void *)cube, (void *)cube_first, (void *)cube_second};

__attribute__((noinline)) static double *copied(const double *x, int count) {
  return memcpy(malloc(count * sizeof *x), x, count * sizeof *x);
}

static void model(const double *x, double *y) {
  const int n = N, one = 1;
  int info, pivots[N];
  runs++;
  double *lu = copied(x, N * N);
  memcpy(kept, x + N * N, sizeof kept);
  dgetrf_(&n, &n, lu, &n, pivots, &info);
  for (int round = 0; round < 2; round++) {
    double *b = copied(kept, N);
    dgetrs_("N", &n, &one, lu, &n, pivots, b, &n, &info, 1);
    for (int i = 0; i < N; i++)
      kept[i] = b[i] > 0 ? cube(b[i] + 1) : sin(b[i]);
    free(b);
  }
  memcpy(y, kept, sizeof kept);
  free(lu);
}

static double product(double x, double y) { return x * sin(y); }

static double quartic(const double *x) { return x[0] * x[0] * x[1] * x[2]; }
static void gradient(const double *x, double *g) { __enzyme_autodiff((void *)quartic, x, g); }

int main(void) {
  double x[SIZE], y[N], v[WIDTH][SIZE], dy[WIDTH][N], seeds[WIDTH][N], g[WIDTH][SIZE] = {{0}};
  double one_dy[WIDTH][N], one_g[WIDTH][SIZE] = {{0}};
  check_fill(SIZE, x), check_fill(WIDTH * SIZE, v[0]), check_fill(WIDTH * N, seeds[0]);
  for (int i = 0; i < N; i++)
    x[i + i * N] += 3;
  for (int lane = 0; lane < WIDTH; lane++) {
    double seed[N];
    memcpy(seed, seeds[lane], sizeof seed);
    __enzyme_fwddiff((void *)model, x, v[lane], y, one_dy[lane]);
    __enzyme_autodiff((void *)model, x, one_g[lane], y, seed);
  }
  runs = 0;
  __enzyme_fwddiff((void *)model, enzyme_dupv, sizeof v[0], x, v, y, dy[0], dy[1], dy[2],
                   enzyme_width, WIDTH);
  __enzyme_autodiff((void *)model, enzyme_width, WIDTH, enzyme_dupv, sizeof g[0], x, g, enzyme_dupv,
                    sizeof seeds[0], y, seeds);
  int failures = check_within("runs", abs(runs - 2), 0);
  failures += check_within("forward", check_distance(WIDTH * N, dy[0], one_dy[0]), 1e-13);
  failures += check_within("reverse", check_distance(WIDTH * SIZE, g[0], one_g[0]), 1e-13);

  const Tangents t = __enzyme_fwddiff_lanes((void *)product, enzyme_primal_return, enzyme_width,
                                            WIDTH, 2.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0);
  const double tangents[] = {2 * sin(1), sin(1), 2 * cos(1), sin(1) + 2 * cos(1)};
  failures +=
      check_within("by value, forward", check_distance(1 + WIDTH, &t.value, tangents), 1e-15);
  const Adjoints a = __enzyme_autodiff_lanes((void *)product, enzyme_width, WIDTH, 2.0, 1.0);
  failures += check_within("by value, reverse",
                           fabs(a.by_x[2] - sin(1)) + fabs(a.by_y[0] - 2 * cos(1)), 1e-15);

  const double at[3] = {2, 3, 5}, unit[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const double want[3][3] = {{30, 20, 12}, {20, 0, 4}, {12, 4, 0}};
  double slope[3] = {0}, hessian[3][3] = {{0}};
  __enzyme_fwddiff((void *)gradient, enzyme_width, 3, enzyme_dupv, sizeof at, at, unit, enzyme_dupv,
                   sizeof at, slope, hessian);
  return failures + check_within("Hessian", check_distance(9, hessian[0], want[0]), 0) != 0;
}

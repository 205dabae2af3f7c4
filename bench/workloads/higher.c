/* Second derivatives, lanes and checkpoints. Each measure prints its name and two figures:

     hvp NAME         seconds for a gradient, and for a product with the Hessian
     forward NAME     seconds for one tangent, and for a lane among eight
     reverse NAME     the same for a gradient
     checkpoint STEPS seconds for a step of the gradient with no limit, and with snapshots;
                      then the peak memory of the process in bytes

   It exits with 1 if a derivative is wrong. */
#define PRIMAL_ONLY
#define SOLVES_ONLY
#define main linear_main
#define workloads linear_workloads
#include "linear.c"
#undef main
#undef workloads
#define main scalar_main
#include "scalar.c"
#undef main
#define main applied_main
#define workloads applied_workloads
#include "applied.c"
#undef main

#include <sys/resource.h>

extern int enzyme_dupv;
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

enum { WIDTH = 8 };
typedef struct {
  double lanes[WIDTH];
} Lanes;
Lanes __enzyme_fwddiff_lanes(void *, ...);

static double processor_time(void) {
  struct timespec t;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

/* Runs two statements in turn for two seconds, and prints the least time of each. */
#define COMPARE(first, second, share)                                                              \
  do {                                                                                             \
    double least[2] = {INFINITY, INFINITY};                                                        \
    for (double round = 0, start = processor_time(); round < 3 || processor_time() - start < 2;    \
         round++) {                                                                                \
      double at = processor_time();                                                                \
      first;                                                                                       \
      least[0] = fmin(least[0], processor_time() - at);                                            \
      at = processor_time();                                                                       \
      second;                                                                                      \
      least[1] = fmin(least[1], processor_time() - at);                                            \
    }                                                                                              \
    printf("%.3e %.3e\n", least[0], least[1] / (share));                                           \
  } while (0)

typedef struct {
  int n, count;
  size_t bytes;
  /* A point, and room for one array and for a lane of arrays. */
  double *x, *one, *lanes;
} Data;

static Data data_for(int n, int squares, int vectors, double diagonal) {
  const int count = (squares * n + vectors) * n;
  double *x = malloc((2 + WIDTH) * (size_t)count * sizeof *x);
  for (size_t i = 0; i < (2 + WIDTH) * (size_t)count; i++)
    x[i] = check_random() / sqrt(n);
  for (int i = 0; squares && i < n; i++)
    x[i * n + i] += diagonal;
  return (Data){n, count, count * sizeof *x, x, x + count, x + 2 * (size_t)count};
}

#define MEASURES(f)                                                                                \
  static void f##_gradient(const double *x, double *g, int n) {                                    \
    __enzyme_autodiff((void *)f, x, g, n);                                                         \
  }                                                                                                \
  static int f##_forward(Data d) {                                                                 \
    const double *last = d.lanes + (size_t)(WIDTH - 1) * d.count;                                  \
    double one = 0;                                                                                \
    Lanes all = {{0}};                                                                             \
    COMPARE(one = __enzyme_fwddiff((void *)f, d.x, last, d.n),                                     \
            all = __enzyme_fwddiff_lanes((void *)f, enzyme_width, WIDTH, enzyme_dupv, d.bytes,     \
                                         d.x, d.lanes, d.n),                                       \
            WIDTH);                                                                                \
    return check_within("a lane", fabs(all.lanes[WIDTH - 1] / one - 1), 1e-9);                     \
  }                                                                                                \
  static int f##_reverse(Data d) {                                                                 \
    COMPARE(f##_gradient(d.x, memset(d.one, 0, d.bytes), d.n),                                     \
            __enzyme_autodiff((void *)f, enzyme_width, WIDTH, enzyme_dupv, d.bytes, d.x,           \
                              memset(d.lanes, 0, WIDTH * d.bytes), d.n),                           \
            WIDTH);                                                                                \
    return check_within(                                                                           \
        "a lane", check_distance(d.count, d.lanes + (size_t)(WIDTH - 1) * d.count, d.one), 1e-9);  \
  }                                                                                                \
  static int f##_hvp(Data d) {                                                                     \
    const double h = 1e-4, *v = d.lanes;                                                           \
    double *product = d.lanes + d.count, *moved = product + d.count, *behind = moved + d.count;    \
    COMPARE(f##_gradient(d.x, memset(d.one, 0, d.bytes), d.n),                                     \
            __enzyme_fwddiff((void *)f##_gradient, d.x, v, memset(d.one, 0, d.bytes),              \
                             memset(product, 0, d.bytes), d.n),                                    \
            1);                                                                                    \
    for (int side = 0; side < 2; side++) {                                                         \
      for (int i = 0; i < d.count; i++)                                                            \
        moved[i] = d.x[i] + (side ? h : -h) * v[i];                                                \
      f##_gradient(moved, memset(side ? d.one : behind, 0, d.bytes), d.n);                         \
    }                                                                                              \
    for (int i = 0; i < d.count; i++)                                                              \
      d.one[i] = (d.one[i] - behind[i]) / (2 * h);                                                 \
    return check_within("a product with the Hessian", check_distance(d.count, product, d.one),     \
                        1e-5);                                                                     \
  }                                                                                                \
  static int f##_measure(const char *kind, Data d) {                                               \
    return (!strcmp(kind, "hvp")       ? f##_hvp                                                   \
            : !strcmp(kind, "forward") ? f##_forward                                               \
                                       : f##_reverse)(d);                                          \
  }

/* The response of a fixed linear system to its first state. */
static double *system_matrix;
static double response(const double *x, int n) {
  double *h = copy_of(x, n), *z = copy_of(x, n);
  for (int t = 0; t < 10; t++) {
    cblas_dgemv(COL, NO, n, n, 0.3, system_matrix, n, h, 1, 0, z, 1);
    cblas_dtrsv(COL, CblasLower, NO, CblasNonUnit, n, system_matrix, n, z, 1);
    cblas_daxpy(n, 1, z, 1, h, 1);
  }
  const double result = cblas_ddot(n, h, 1, h, 1);
  free(h), free(z);
  return result;
}

/* Steps of Lorenz's system, whose state and three parameters are scalars. */
static double lorenz(const double *x, int n) {
  double u = x[0], v = x[1], w = x[2], sum = 0;
  for (int t = 0; t < 2000 * n; t++) {
    const double du = (1 + x[3]) * (v - u), dv = u * (2 + x[4] - w) - v,
                 dw = u * v - (1 + x[5]) * w;
    u += 1e-4 * du, v += 1e-4 * dv, w += 1e-4 * dw;
    sum += u * w / (1 + v * v);
  }
  return sum;
}

MEASURES(gaussian)
MEASURES(solve)
MEASURES(response)
MEASURES(ode)
MEASURES(lorenz)
MEASURES(lstm)
MEASURES(burgers)

/* A reaction with diffusion, by explicit steps. The parameters are the band of its operator. */
enum { CELLS = 1000, SNAPSHOTS = 2000, UNLIMITED_STEPS = 10000 };
typedef struct {
  const double *band;
  double *u, *flux;
} Medium;

static void react(long step, void *data) {
  const Medium *m = data;
  cblas_dgbmv(COL, NO, CELLS, CELLS, 1, 1, 1, m->band, 3, m->u, 1, 0, m->flux, 1);
  for (int i = 0; i < CELLS; i++)
    m->u[i] += 1e-5 * (m->flux[i] + m->u[i] * (1 - m->u[i] * m->u[i]));
}

static inline double reaction(const double *band, long steps, int has_snapshots) {
  double *u = malloc(CELLS * sizeof *u), *flux = malloc(CELLS * sizeof *flux);
  for (int i = 0; i < CELLS; i++)
    u[i] = 1 + 0.5 * sin(i);
  Medium m = {band, u, flux};
  if (has_snapshots)
    __ligase_checkpoint(steps, SNAPSHOTS, react, &m);
  else
    for (long step = 0; step < steps; step++)
      react(step, &m);
  const double energy = cblas_ddot(CELLS, u, 1, u, 1);
  free(u), free(flux);
  return energy;
}

static int checkpoint(long steps) {
  static double band[3 * CELLS], got[3 * CELLS], want[3 * CELLS];
  for (int i = 0; i < 3 * CELLS; i++)
    band[i] = (i % 3 == 1 ? -2 : 1) + 0.1 * check_random();
  double at = processor_time(), unlimited = INFINITY;
  __enzyme_autodiff((void *)reaction, band, got, steps, 1);
  const double limited = (processor_time() - at) / (double)steps;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  for (int round = 0; round < 5; round++) {
    at = processor_time();
    __enzyme_autodiff((void *)reaction, band, memset(want, 0, sizeof want), (long)UNLIMITED_STEPS,
                      0);
    unlimited = fmin(unlimited, (processor_time() - at) / UNLIMITED_STEPS);
  }
  printf("%.3e %.3e %ld\n", unlimited, limited, 1024 * usage.ru_maxrss);

  /* The long run is held against differences along the band itself. */
  const double h = 1e-5, along = cblas_ddot(3 * CELLS, got, 1, band, 1);
  cblas_dscal(3 * CELLS, 1 + h, band, 1);
  const double ahead = reaction(band, steps, 0);
  cblas_dscal(3 * CELLS, (1 - h) / (1 + h), band, 1);
  return check_within("the gradient", fabs(along * 2 * h / (ahead - reaction(band, steps, 0)) - 1),
                      1e-4);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  printf("%s %s ", argv[1], argv[2]);
  if (!strcmp(argv[1], "checkpoint"))
    return checkpoint(atol(argv[2]));
  mallopt(M_MMAP_MAX, 0), mallopt(M_TRIM_THRESHOLD, 1 << 30);
  system_matrix = data_for(1000, 1, 0, 3).x;
  const struct {
    const char *name;
    int (*measure)(const char *, Data);
    int size, squares, vectors;
    double diagonal;
  } table[] = {
      {"gaussian", gaussian_measure, 1500, 1, 1, 3}, {"solve", solve_measure, 1500, 1, 1, 3},
      {"response", response_measure, 1000, 0, 1, 0}, {"ode", ode_measure, 2000, 0, 1, 0},
      {"lorenz", lorenz_measure, 6, 0, 1, 0},        {"lstm", lstm_measure, 48, 4, 4, 0},
      {"burgers", burgers_measure, 2000, 0, 1, 0},
  };
  for (size_t i = 0; i < sizeof table / sizeof *table; i++)
    if (!strcmp(argv[2], table[i].name))
      return table[i].measure(
          argv[1], data_for(table[i].size, table[i].squares, table[i].vectors, table[i].diagonal));
  return 2;
}

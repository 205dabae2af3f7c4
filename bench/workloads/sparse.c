// Sparse direct solvers on a five-point grid: a gradient through a solve and one through a
// determinant, each over its primal. The primal builds, analyses and factors the matrix.
#include <cholmod.h>
#include <klu.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <umfpack.h>

void __enzyme_autodiff(void *, ...);
extern int enzyme_dup;

static int side, order;

typedef struct {
  int *starts, *rows;
  double *values;
} Matrix;

// Each cell has a conductivity of its own. A drift makes the matrix unsymmetric.
static Matrix assemble(const double *conductivity, double drift) {
  const Matrix a = {calloc(order + 1, sizeof(int)), calloc(order, 5 * sizeof(int)),
                    calloc(order, 5 * sizeof(double))};
  for (int j = 0, count = 0; j < order; a.starts[++j] = count) {
    const int rows[] = {j - side, j % side ? j - 1 : -1, j, (j + 1) % side ? j + 1 : -1, j + side};
    for (int k = 0; k < 5; k++) {
      const int i = rows[k];
      if (i >= 0 && i < order) {
        a.rows[count] = i;
        a.values[count++] =
            i == j ? 9 * conductivity[j] : drift * (k - 2) - conductivity[i] - conductivity[j];
      }
    }
  }
  return a;
}

static void release(Matrix a) { free(a.starts), free(a.rows), free(a.values); }

static double *ones(void) {
  double *b = malloc(order * sizeof *b);
  for (int i = 0; i < order; i++)
    b[i] = 1;
  return b;
}

static double squares(const double *y) {
  double sum = 0;
  for (int i = 0; i < order; i++)
    sum += y[i] * y[i];
  return sum;
}

static inline double by_cholmod(const double *x, int solves) {
  const Matrix a = assemble(x, 0);
  cholmod_common common;
  cholmod_start(&common);
  common.supernodal = CHOLMOD_SUPERNODAL;
  cholmod_sparse view = {
      order, order, a.starts[order], a.starts,     a.rows,         NULL, a.values,
      NULL,  1,     CHOLMOD_INT,     CHOLMOD_REAL, CHOLMOD_DOUBLE, 1,    1};
  cholmod_factor *l = cholmod_analyze(&view, &common);
  cholmod_factorize(&view, l, &common);
  double sum = 0;
  if (solves) {
    cholmod_dense *b = cholmod_ones(order, 1, CHOLMOD_REAL, &common);
    cholmod_dense *y = cholmod_solve(CHOLMOD_A, l, b, &common);
    sum = squares(y->x);
    cholmod_free_dense(&y, &common), cholmod_free_dense(&b, &common);
  } else {
    const int *first = l->super, *rows = l->pi, *values = l->px;
    for (size_t s = 0; s < l->nsuper; s++)
      for (int k = 0; k < first[s + 1] - first[s]; k++)
        sum += 2 * log(((double *)l->x)[values[s] + k * (rows[s + 1] - rows[s] + 1)]);
  }
  cholmod_free_factor(&l, &common), cholmod_finish(&common), release(a);
  return sum;
}

static inline double by_umfpack(const double *x, int solves) {
  const Matrix a = assemble(x, 0.1);
  void *symbolic, *numeric;
  double sum, exponent;
  umfpack_di_symbolic(order, order, a.starts, a.rows, a.values, &symbolic, NULL, NULL);
  umfpack_di_numeric(a.starts, a.rows, a.values, symbolic, &numeric, NULL, NULL);
  if (solves) {
    double *b = ones(), *y = ones();
    umfpack_di_solve(UMFPACK_A, a.starts, a.rows, a.values, y, b, numeric, NULL, NULL);
    sum = squares(y);
    free(b), free(y);
  } else {
    umfpack_di_get_determinant(&sum, &exponent, numeric, NULL);
    sum = log(fabs(sum)) + exponent * log(10);
  }
  umfpack_di_free_numeric(&numeric), umfpack_di_free_symbolic(&symbolic), release(a);
  return sum;
}

static inline double by_klu(const double *x, int solves) {
  const Matrix a = assemble(x, 0.1);
  klu_common common;
  klu_defaults(&common);
  klu_symbolic *symbolic = klu_analyze(order, a.starts, a.rows, &common);
  klu_numeric *numeric = klu_factor(a.starts, a.rows, a.values, symbolic, &common);
  double sum = 0;
  if (solves) {
    double *y = ones();
    klu_solve(symbolic, numeric, order, 1, y, &common);
    sum = squares(y);
    free(y);
  } else {
    for (int k = 0; k < order; k++)
      sum += log(fabs(((double *)numeric->Udiag)[k] * numeric->Rs[k]));
  }
  klu_free_numeric(&numeric, &common), klu_free_symbolic(&symbolic, &common), release(a);
  return sum;
}

static double now(void) {
  struct timespec at;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &at);
  return (double)at.tv_sec + 1e-9 * (double)at.tv_nsec;
}

// The runs of the primal are at points beside x, so they also check the gradient along one line.
static int measure(const char *name, double limit, double (*value)(const double *),
                   void (*gradient)(const double *, double *)) {
  enum { ROUNDS = 4 };
  const double step = 1e-4;
  double *x = ones(), *g = ones(), primal = INFINITY, derived = INFINITY, slope = 0, along = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const double sign = round % 2 ? 1 : -1;
    for (int i = 0; i < order; i++)
      x[i] = 1 + 0.02 * sin(i) + sign * step * (1 + cos(i));
    double start = now();
    slope += sign * value(x) / (ROUNDS * step);
    primal = fmin(primal, now() - start);
    for (int i = 0; i < order; i++)
      x[i] = 1 + 0.02 * sin(i), g[i] = 0;
    start = now();
    gradient(x, g);
    derived = fmin(derived, now() - start);
  }
  for (int i = 0; i < order; i++)
    along += g[i] * (1 + cos(i));
  free(x), free(g);
  const int is_wrong = !(fabs(along - slope) <= 1e-5 * fabs(slope));
  printf("%-20s %8.3f s %6.2f  (limit %g)%s\n", name, primal, derived / primal, limit,
         is_wrong                   ? "  WRONG GRADIENT"
         : derived / primal > limit ? "  over"
                                    : "");
  return is_wrong;
}

#define WORKLOAD(name, library, solves)                                                            \
  static double name(const double *x) { return library(x, solves); }                               \
  static void name##_gradient(const double *x, double *g) {                                        \
    __enzyme_autodiff((void *)name, enzyme_dup, x, g);                                             \
  }
#define MEASURE(name, limit) (strstr(#name, wanted) && measure(#name, limit, name, name##_gradient))

WORKLOAD(solve_cholmod, by_cholmod, 1)
WORKLOAD(solve_umfpack, by_umfpack, 1)
WORKLOAD(solve_klu, by_klu, 1)
WORKLOAD(determinant_cholmod, by_cholmod, 0)
WORKLOAD(determinant_umfpack, by_umfpack, 0)
WORKLOAD(determinant_klu, by_klu, 0)

int main(int argc, char **argv) {
  const char *wanted = argc > 1 ? argv[1] : "";
  side = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 500, order = side * side;
  printf("%d unknowns         primal  gradient over primal\n", order);
  int failures = MEASURE(solve_cholmod, 1.3);
  failures += MEASURE(solve_umfpack, 1.3);
  failures += MEASURE(solve_klu, 1.3);
  failures += MEASURE(determinant_cholmod, 4);
  failures += MEASURE(determinant_umfpack, 4);
  failures += MEASURE(determinant_klu, 4);
  return failures != 0;
}

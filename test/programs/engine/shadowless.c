// Active values keep their derivatives in memory that came without a shadow.
// flags: -lopenblas -fopenmp -Werror
#include "derive.h"

#include <cblas.h>

enum { N = 4, SPREAD = 3 << 17 };

typedef struct {
  double *in, *work;
} Model;

static double *behind_global;
static double large_global[N * SPREAD];

static double use(const double *x, double *work, long step) {
  double sum = 0;
  for (int i = 0; i < N; i++)
    work[i * step] = sin(x[i]) * x[0];
  for (int i = 0; i < N; i++)
    sum += work[i * step] * work[(N - 1 - i) * step];
  return sum;
}

// The entries lie three megabytes apart, and a negative step runs down from the end.
static double upwards(const double *x) { return use(x, behind_global, SPREAD); }
static double downwards(const double *x) { return use(x, behind_global + 3 * SPREAD, -SPREAD); }
static double in_large_global(const double *x) { return use(x, large_global, SPREAD); }

// It reads before it writes, so a derivative that an earlier request left behind would show.
static double stale(const double *x) {
  const double before = behind_global[1];
  behind_global[1] = x[1] * x[2];
  const double result = (before - 0.5 + behind_global[1]) * x[0];
  behind_global[1] = 0.5 + 1e-30 * x[3];
  return result;
}

static double through_blas(const double *x) {
  cblas_dcopy(N, x, 1, behind_global, SPREAD);
  cblas_dscal(N, x[1], behind_global, SPREAD);
  return cblas_ddot(N, behind_global, SPREAD, x, 1);
}

static double in_threads(const double *x) {
  double sum = 0;
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < N; i++)
    behind_global[i * SPREAD] = cos(x[i]) * x[1];
  for (int i = 0; i < N; i++)
    sum += behind_global[i * SPREAD] * x[i];
  return sum;
}

DERIVE(upwards)
DERIVE(downwards)
DERIVE(in_large_global)
DERIVE(stale)
DERIVE(through_blas)
DERIVE(in_threads)

static double of_model(const Model *model) { return use(model->in, model->work, 1); }

static double plain(const double *x) {
  double work[N];
  return use(x, work, 1);
}

static enum { AS_CONSTANT, AS_NULL_MEMBER, AS_EQUAL_MEMBER } passed;

static void passed_gradient(const double *x, double *dx) {
  double work[N];
  const Model model = {(double *)x, work}, shadow = {dx, passed == AS_NULL_MEMBER ? NULL : work};
  if (passed == AS_CONSTANT)
    __enzyme_autodiff((void *)use, enzyme_dup, x, dx, enzyme_const, work, 1L);
  else
    __enzyme_autodiff((void *)of_model, enzyme_dup, &model, &shadow);
}

static double passed_tangent(const double *x, const double *v) {
  double work[N];
  const Model model = {(double *)x, work},
              shadow = {(double *)v, passed == AS_NULL_MEMBER ? NULL : work};
  return passed == AS_CONSTANT
             ? __enzyme_fwddiff((void *)use, enzyme_dup, x, v, enzyme_const, work, 1L)
             : __enzyme_fwddiff((void *)of_model, enzyme_dup, &model, &shadow);
}

// A structure with room of its own, as a small vector has.
typedef struct {
  double *work, room[N];
} SmallWork;

static double in_small_work(const double *x, SmallWork *small) {
  return use(x, small->work, 1) * small->room[1];
}

static double small_plain(const double *x) {
  SmallWork small = {small.room};
  return in_small_work(x, &small);
}

static void small_gradient(const double *x, double *dx) {
  SmallWork small = {small.room};
  __enzyme_autodiff((void *)in_small_work, enzyme_dup, x, dx, enzyme_const, &small);
}

static double small_tangent(const double *x, const double *v) {
  SmallWork small = {small.room};
  return __enzyme_fwddiff((void *)in_small_work, enzyme_dup, x, v, enzyme_const, &small);
}

// Second derivatives, as the gradient of one partial derivative.
static double slope(const double *x) {
  const double v[N] = {1, 0, 2, 0};
  return upwards_tangent(x, v);
}

static double weighted_gradient(const double *x) {
  double g[N] = {0};
  upwards_gradient(x, g);
  return g[0] + 2 * g[2];
}

DERIVE(slope)
DERIVE(weighted_gradient)

int main(void) {
  const double x[N] = {0.9, 0.6, 0.4, 1.1};
  behind_global = calloc((size_t)N * SPREAD, sizeof *behind_global);
  behind_global[1] = 0.5;
  int failures = CHECK(stale, N, x) + CHECK(upwards, N, x) + CHECK(downwards, N, x) +
                 CHECK(in_large_global, N, x) + CHECK(through_blas, N, x) +
                 CHECK(in_threads, N, x) + CHECK(slope, N, x) + CHECK(weighted_gradient, N, x);
  failures += check(N, x, small_plain, small_gradient, small_tangent);
  for (passed = AS_CONSTANT; passed <= AS_EQUAL_MEMBER; passed++)
    failures += check(N, x, plain, passed_gradient, passed_tangent);
  return failures != 0;
}
